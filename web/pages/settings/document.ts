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
  values: OwnValues & { people?: Entry[] | null; spaces?: (OwnValues & { name: string | number })[] | null };
}

/** What each space has of its own. */
type OwnValues = Partial<Record<'rules' | 'policies', Entry[] | null>> & { prompts?: Entry | null };

/** Where settings have one of a space's parts. The first space has its own at the top, unless only its entry has any. */
export function placeOf<Part extends keyof OwnValues>(
  { values }: SettingsDocument,
  space: string | undefined,
  part: Part,
): { path: (string | number)[]; value: OwnValues[Part]; isSplit: boolean } {
  const entries = values.spaces ?? [];
  const index = entries.findIndex(({ name }) => String(name).replaceAll('\u00A0', ' ').trim() === space);
  const entry = entries[index];
  const isUsed = (holder?: OwnValues) => Object.keys(holder?.[part] ?? {}).length > 0;
  return entry && (index > 0 || (isUsed(entry) && !isUsed(values)))
    ? { path: ['spaces', index, part], value: entry[part], isSplit: false }
    : { path: [part], value: values[part], isSplit: isUsed(entry) };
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
