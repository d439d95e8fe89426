/** The changes of settings that the Watchdog may offer: how the agent behaves, and not who has which rights. */
import { parseOrRefuse, Refusal } from '../errors.js';
import { editSettings, settingsEdit, type SettingsEdit } from '../settings/edits.js';
import { parseSettings, type Settings } from '../settings/settings.js';
import { parseStoredSettings, storedValues } from '../settings/stored.js';

export const TUNABLE = ['prompts', 'rules', 'policies'];

export interface Change {
  /** A dotted path of keys and zero-based list positions, such as `rules.0.admit`. */
  path: string;
  action: 'set' | 'insert' | 'remove';
  value?: unknown;
}

type Path = SettingsEdit['path'];

const valueIn = (yaml: string, path: Path): unknown =>
  path.reduce<unknown>(
    (value, key) => (value instanceof Object && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined),
    storedValues(yaml),
  );

function editsFor(yaml: string, path: Path, { action, value }: Change): object[] {
  const [above, last] = [path.slice(0, -1), path.at(-1)];
  const [parent, was] = [valueIn(yaml, above), valueIn(yaml, path)];
  const length = Array.isArray(parent) ? parent.length : 0;
  if (action === 'remove') {
    if (was === undefined) throw new Refusal(`there is no ${path.join('.')}`);
    return [{ op: 'remove', path, was }];
  }
  if (value === undefined) throw new Refusal(`${action} needs a value`);
  if (typeof last === 'number' && (action === 'insert' || last >= length))
    return [
      { op: 'append', path: above, value },
      { op: 'move', path: [...above, length], to: last, was: value },
    ];
  if (action === 'insert') throw new Refusal('insert needs a position in a list, as in rules.0');
  // A prompt may be written as plain text, which stands for its `add`.
  const isShort = path[0] === 'prompts' && typeof parent === 'string';
  return [
    ...(isShort ? [{ op: 'set', path: above, value: { add: parent }, was: parent }] : []),
    { op: 'set', path, value, was: isShort && last === 'add' ? parent : was },
  ];
}

function allElse(settings: Settings): string {
  const { prompts, rules, policies, ...rest } = settings;
  return JSON.stringify(rest);
}

/** Throws a Refusal unless the result is valid, and differs only in what may be tuned. */
export function tune(yaml: string, change: Change): string {
  const path = change.path.split('.').map((part) => (/^\d+$/.test(part) ? Number(part) : part));
  const refusal = new Refusal(`only ${TUNABLE.join(', ')} can be changed from here`);
  if (!TUNABLE.includes(String(path[0]))) throw refusal;
  const misfits = path.some((key, depth) => {
    const parent = valueIn(yaml, path.slice(0, depth));
    return parent != null && Array.isArray(parent) !== (typeof key === 'number');
  });
  if (misfits)
    throw new Refusal(`${change.path}: an item of a list is named by its position, and anything else by its key`);
  const tuned = editsFor(yaml, path, change).reduce<string>(
    (text, edit) => editSettings(text, parseOrRefuse(settingsEdit, edit)),
    yaml,
  );
  // A YAML anchor can carry a change elsewhere.
  if (allElse(parseSettings(tuned)) !== allElse(parseStoredSettings(yaml))) throw refusal;
  return tuned;
}
