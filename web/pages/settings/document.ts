import type { AnswerOf } from '../../../domain/api/operation';
import type { SETTINGS } from '../../../domain/api/settings';
import type { SettingsEdit } from '../../../domain/settings/edits';
import { toast } from '../../components/toasts';
import { request } from '../../data/client';
import { refresh } from '../../data/queries';

export type Value = Extract<SettingsEdit, { op: 'append' }>['value'];
export type Entry = Record<string, Value>;

/** `values` is the YAML as it was written, without defaults, so that saving a part of it adds none. */
export interface SettingsDocument extends AnswerOf<typeof SETTINGS.getSettingsDocument> {
  values: Partial<Record<'people' | 'rules' | 'policies', Entry[] | null>> & { prompts?: Entry | null };
}

export async function undoVersion(version: number): Promise<void> {
  await request('POST', `/settings/versions/${version}/undo`);
  await refresh();
}

export async function save(
  { version: seen }: SettingsDocument,
  edit: SettingsEdit | { op: 'rewrite'; yaml: string; base: number },
): Promise<void> {
  const { version } = await request<{ version: number }>('PATCH', '/settings', edit);
  if (version > seen) toast(`Saved as version ${version}`, { undo: () => undoVersion(version) });
}
