/** Changes to the settings' text that keep its comments, and whatever others have changed meanwhile. */
import { applyPatch, structuredPatch } from 'diff';
import { type Document, isCollection, isMap, isNode, isSeq } from 'yaml';
import { z } from 'zod';
import { Problem, Refusal } from '../errors.js';
import { danglingAlias, openYaml, valueOf, whyTooLarge } from './yaml-document.js';

const path = z
  .array(z.union([z.string().min(1).max(100), z.int().min(0).max(10_000)]))
  .min(1)
  .max(6);

/** The size is checked first, since zod recurses into whatever is nested. */
const json = z.preprocess(
  (value, context) => {
    const message = whyTooLarge(value);
    if (message) context.addIssue({ code: 'custom', message, continue: false });
    return value;
  },
  z.json().register(z.globalRegistry, { id: 'Json' }),
);

/** `was` is the value that the editor saw there, and is left out if there was none. */
export const settingsEdit = z.discriminatedUnion('op', [
  z.object({ op: z.literal('append'), path, value: json }),
  z.object({ op: z.literal('set'), path, value: json, was: json.optional() }),
  z.object({ op: z.literal('remove'), path, was: json }),
  z.object({ op: z.literal('move'), path, to: z.int().min(0), was: json }),
]);
export type SettingsEdit = z.infer<typeof settingsEdit>;
type Path = SettingsEdit['path'];

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Two values are the same if this text of theirs is. */
export const canonical = (value: unknown) =>
  JSON.stringify(value ?? null, (_key, each: unknown) =>
    isRecord(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => a.localeCompare(b))) : each,
  );

function valueAt(document: Document, at: Path): unknown {
  const node = document.getIn(at, true);
  return isNode(node) ? valueOf(document, node) : node;
}

/** A key with nothing after it, as in "prompts:", holds null and not yet a map. */
function makeRoom(document: Document, at: Path): void {
  if (!isCollection(document.contents)) {
    const { commentBefore, comment } = document.contents ?? {};
    document.commentBefore = [document.commentBefore, commentBefore, comment].filter(Boolean).join('\n') || null;
    document.contents = document.createNode({});
  }
  for (let length = 1; length < at.length; length++) {
    const parent = at.slice(0, length);
    if (valueAt(document, parent) == null) document.setIn(parent, document.createNode({}));
    const [node, key] = [document.getIn(parent, true), at[length]];
    if (isSeq(node) && !(typeof key === 'number' && key < node.items.length))
      throw new Refusal(`${parent.join('.')} is a list, and has no item ${key}.`);
    if (!isCollection(node))
      throw new Refusal(`${parent.join('.')} is written in a way that cannot be edited here; edit the YAML itself.`);
  }
}

/** Sets a map key by key, and keeps a list's unchanged items, so that the comments within them stay. */
function set(document: Document, at: Path, value: unknown): void {
  const before = valueAt(document, at);
  if (canonical(before) === canonical(value)) return;
  const node = document.getIn(at, true);
  if (isMap(node) && isRecord(before) && isRecord(value)) {
    for (const key of Object.keys(before)) if (!(key in value)) node.delete(key);
    for (const [key, each] of Object.entries(value)) set(document, [...at, key], each);
    return;
  }
  if (isSeq(node) && Array.isArray(before) && Array.isArray(value)) {
    const kept = new Map(before.map((each, index) => [canonical(each), node.items[index]]));
    node.items = value.map((each) => {
      const item = kept.get(canonical(each));
      kept.delete(canonical(each));
      return item ?? document.createNode(each);
    });
    return;
  }
  const fresh = document.createNode(value);
  if (isNode(node)) Object.assign(fresh, { comment: node.comment, commentBefore: node.commentBefore });
  if (isCollection(fresh) && isCollection(node)) fresh.flow = node.flow;
  document.setIn(at, fresh);
}

function listAt(document: Document, at: Path) {
  if (valueAt(document, at) == null) set(document, at, []);
  const list = document.getIn(at, true);
  if (!isSeq(list)) throw new Refusal(`${at.join('.')} is not a list.`);
  return list;
}

/** Writes an edited document in the style of its original text. */
export const printDocument = (document: Document, original: string): string =>
  document.toString({ lineWidth: 0, flowCollectionPadding: /[[{] /.test(original) });

export function editSettings(yaml: string, edit: SettingsEdit): string {
  const { document } = openYaml(yaml, { stored: true });
  if (edit.op !== 'append' && canonical(valueAt(document, edit.path)) !== canonical(edit.was)) {
    throw new Problem(
      409,
      `Someone has changed ${edit.path.join('.')} meanwhile. Look at it again, then redo your change.`,
    );
  }
  makeRoom(document, edit.path);
  if (edit.op === 'set') set(document, edit.path, edit.value);
  if (edit.op === 'remove') document.deleteIn(edit.path);
  if (edit.op === 'append') {
    const list = listAt(document, edit.path);
    if (list.items.length === 0) list.flow = false;
    list.add(document.createNode(edit.value));
  }
  if (edit.op === 'move') {
    const { items } = listAt(document, edit.path.slice(0, -1));
    items.splice(edit.to, 0, ...items.splice(Number(edit.path.at(-1)), 1));
  }
  const dangling = danglingAlias(document);
  if (dangling) throw new Refusal(`*${dangling.source} refers to that; edit the YAML itself.`);
  const { contents } = document;
  if (isMap(contents) && contents.items.length === 0) return document.commentBefore?.replace(/^/gm, '#') ?? '';
  try {
    return printDocument(document, yaml);
  } catch (cause) {
    throw new Refusal(`Other lines refer to ${edit.path.join('.')} by an anchor; edit the YAML itself.`, { cause });
  }
}

/** The time to compute a diff grows with the square of its size, so a larger change counts as a conflict. */
const MAX_CHANGED_LINES = 2000;

const withLastBreak = (text: string) => (text === '' || text.endsWith('\n') ? text : `${text}\n`);

/** Applies the change from `before` to `after` to `present`. Returns undefined if `present` changed the same lines. */
export function carryOver(before: string, after: string, present: string): string | undefined {
  if (before === present) return after;
  const options = { context: 1, maxEditLength: MAX_CHANGED_LINES };
  const patch = structuredPatch('', '', withLastBreak(before), withLastBreak(after), '', '', options);
  if (!patch) return undefined;
  const result = applyPatch(withLastBreak(present), patch);
  return result === false ? undefined : result;
}
