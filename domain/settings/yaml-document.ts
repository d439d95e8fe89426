/**
 * All YAML is read through this module. The library alone takes minutes over some small documents, and returns values
 * that contain themselves, so every document is measured before its values are read.
 */
import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  type Node,
  parseDocument,
  type Tags,
  visit,
  type YAMLMap,
} from 'yaml';
import { messageOf, Refusal } from '../errors.js';

const MAX_CHARS = 256_000;
/** Room for some 7,000 people, each with three accounts. */
export const MAX_SETTINGS_CHARS = 1_000_000;
const MAX_DEPTH = 50;

interface Limits {
  aliases: number;
  depth: number;
  /** What all aliases together stand for, in characters. */
  repeatedChars: number;
}

const LIMITS: Limits = { aliases: 1000, depth: MAX_DEPTH, repeatedChars: 1_000_000 };
/** Stored documents may be from a version without the limits above. These limits exceed anything that it could use. */
const STORED_LIMITS: Limits = { aliases: Infinity, depth: 2000, repeatedChars: 30_000_000 };
/** Each value counts as this many characters beside its text, so that empty ones cannot be repeated for free. */
const CHARS_PER_VALUE = 10;

const TOO_DEEP = `lists and maps may be nested at most ${MAX_DEPTH} deep`;

/** A mistake in the YAML itself, whatever the document is for. */
export class YamlMistake extends Refusal {}

export interface YamlDocument {
  document: Document;
  /** Names the line of an offset in the text, as in "line 3". */
  lineAt: (offset: number) => string;
}

/** The library compares each key of a map with all before it. `measure` checks maps, and `!!omap` is read as a list. */
const WITHOUT_KEY_CHECKS = {
  uniqueKeys: false,
  customTags: (tags: Tags): Tags => [
    { tag: 'tag:yaml.org,2002:omap', collection: 'seq', resolve: (list) => list },
    ...tags,
  ],
};

function parse(yaml: string): YamlDocument {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => `line ${lineCounter.linePos(offset).line}`;
  const options = { ...WITHOUT_KEY_CHECKS, lineCounter, prettyErrors: false, logLevel: 'error' } as const;

  // The library makes an Error of every mistake, and the stack traces of some 100,000 take seconds.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  let document: Document;
  try {
    document = parseDocument(yaml.replace(/\r\n?/g, '\n'), options);
  } catch (cause) {
    // The parser recurses as it closes what is nested, and so can run out of stack.
    throw cause instanceof RangeError ? new Refusal(`The document's ${TOO_DEEP}.`, { cause }) : cause;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }

  const [error] = document.errors;
  if (!error) return { document, lineAt };
  throw new YamlMistake(`${lineAt(error.pos[0])}: ${error.code === 'RESOURCE_EXHAUSTION' ? TOO_DEEP : error.message}`);
}

/** A value's size with its aliases written out. */
interface Size {
  chars: number;
  height: number;
}

/**
 * Walks the document once, and refuses what passes a limit. In a stored document, an alias that cannot be written out is
 * removed instead, with its key.
 */
function measure({ document, lineAt }: YamlDocument, isStored: boolean): void {
  const limits = isStored ? STORED_LIMITS : LIMITS;
  const mistake = (node: Node, text: string) => new YamlMistake(`${lineAt(node.range?.[0] ?? 0)}: ${text}`);
  const anchors = new Map<string, Node>();
  /** An anchored node has a size only once the walk has left it. */
  const sizes = new Map<Node, Size>();
  const used = { aliases: 0, repeatedChars: 0 };

  function sizeOfAlias(alias: Alias, depth: number): Size | undefined {
    const target = anchors.get(alias.source);
    if (!target) throw mistake(alias, "put what starts with * in quotes, as in '*.example.com'");
    if (++used.aliases > limits.aliases) throw mistake(alias, `a document may have at most ${limits.aliases} aliases`);
    const reject = (why: string) => {
      if (!isStored) throw mistake(alias, why);
      return undefined;
    };
    const size = sizes.get(target);
    if (!size) return reject(`*${alias.source} is inside the value that it stands for, which never ends; remove it`);
    if (depth + size.height > limits.depth) return reject(TOO_DEEP);
    if (used.repeatedChars + size.chars > limits.repeatedChars)
      return reject(`aliases may stand for at most ${limits.repeatedChars} characters in all`);
    used.repeatedChars += size.chars;
    return size;
  }

  function checkKeys({ items }: YAMLMap): void {
    const seen = new Set<unknown>();
    for (const { key } of items) {
      if (!isScalar(key)) continue;
      if (seen.has(key.value)) throw mistake(key, `the key "${String(key.value)}" is there twice; remove one`);
      seen.add(key.value);
    }
  }

  /** Returns undefined for an item that must be removed. */
  function sizeOf(node: unknown, depth: number): Size | undefined {
    if (isAlias(node)) return sizeOfAlias(node, depth);
    if (isPair(node)) {
      const key = sizeOf(node.key, depth);
      if (key?.height && !isStored) throw mistake(node.key as Node, 'a key must be text; put it in quotes');
      const value = sizeOf(node.value, depth);
      return key && value && { chars: key.chars + value.chars, height: value.height };
    }
    const size = { chars: CHARS_PER_VALUE + (isScalar(node) ? (node.source?.length ?? 0) : 0), height: 0 };
    if (!isNode(node)) return size;
    if (node.anchor) anchors.set(node.anchor, node);
    if (isCollection(node)) {
      if (depth >= limits.depth) throw mistake(node, TOO_DEEP);
      if (isMap(node)) checkKeys(node);
      const parts = node.items.map((item) => sizeOf(item, depth + 1));
      node.items = node.items.filter((_item, index) => parts[index]);
      size.chars += parts.reduce((sum, part) => sum + (part?.chars ?? 0), 0);
      size.height = 1 + parts.reduce((most, part) => Math.max(most, part?.height ?? 0), 0);
    }
    if (node.anchor) sizes.set(node, size);
    return size;
  }

  sizeOf(document.contents, 0);
}

export interface YamlOptions {
  /** The text was accepted once, and so must open. */
  stored?: boolean;
  maxChars?: number;
}

/** Throws a Refusal that names the line. */
export function openYaml(yaml: string, { stored = false, maxChars = MAX_CHARS }: YamlOptions = {}): YamlDocument {
  if (!stored && yaml.length > maxChars) throw new Refusal(`The document may be at most ${maxChars} characters long.`);
  const opened = parse(yaml);
  measure(opened, stored);
  return opened;
}

/** The value of a document from `openYaml`, or of one of its nodes. */
export function valueOf(document: Document, node: Node | null = document.contents): unknown {
  try {
    // The library's own limit on aliases walks the whole document for each of them.
    return node ? node.toJS(document, { maxAliasCount: -1 }) : null;
  } catch (cause) {
    throw new Refusal(messageOf(cause), { cause });
  }
}

/** Reads a YAML text's value without checking it against a schema. */
export const readYaml = (yaml: string, options?: YamlOptions): unknown => valueOf(openYaml(yaml, options).document);

/** The first alias whose anchor an edit has taken away. */
export function danglingAlias(document: Document): Alias | undefined {
  const anchors = new Set<string | undefined>();
  const dangling: Alias[] = [];
  visit(document, {
    Alias: (_key, alias) => void (anchors.has(alias.source) || dangling.push(alias)),
    Value: (_key, node) => void anchors.add(node.anchor),
  });
  return dangling[0];
}

/** An edit sets a map key by key, and the library searches the whole map for each. */
const MAX_KEYS = 2000;

/** Why a value from JSON is too large to be written into a document, if it is. */
export function whyTooLarge(value: unknown, depth = 0): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= MAX_DEPTH) return TOO_DEEP;
  const items = Object.values(value);
  if (!Array.isArray(value) && items.length > MAX_KEYS) return `a map may have at most ${MAX_KEYS} keys`;
  return items.map((item) => whyTooLarge(item, depth + 1)).find(Boolean);
}
