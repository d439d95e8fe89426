import type { AnswerOf } from '../../../domain/api/operation';
import type { SETTINGS } from '../../../domain/api/settings';
import type { SettingsEdit } from '../../../domain/settings/edits';
import { toast } from '../../components/toasts';
import { request } from '../../data/client';
import { refresh } from '../../data/queries';
import { createStore } from '../../data/store';

export type Value = Extract<SettingsEdit, { op: 'append' }>['value'];
export type Entry = Record<string, Value>;

/** `values` is the YAML as it was written, without defaults, so that saving a part of it adds none. */
export interface SettingsDocument extends AnswerOf<typeof SETTINGS.getSettingsDocument> {
  values: Partial<Record<'people' | 'rules' | 'policies', Entry[] | null>> & { prompts?: Entry | null };
}

type Saved = AnswerOf<typeof SETTINGS.editSettings>;

/** What the newest change left in doubt. It stays on the page, because it may hold an id to copy. */
export const notices = createStore<string[]>([]);

export async function undoVersion(version: number): Promise<void> {
  notices.set((await request<Saved>('POST', `/settings/versions/${version}/undo`)).notices);
  await refresh();
}

export async function save(
  { version: seen }: SettingsDocument,
  edit: SettingsEdit | { op: 'rewrite'; yaml: string; base: number },
): Promise<void> {
  const { version, notices: said } = await request<Saved>('PATCH', '/settings', edit);
  notices.set(said);
  if (version > seen) toast(`Saved as version ${version}`, { undo: () => undoVersion(version) });
}
