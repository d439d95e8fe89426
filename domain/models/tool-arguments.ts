/**
 * Brings the arguments that a model wrote into the shape that the tool's schema asks for, wherever only one reading is
 * possible. Anything else is left as it is, for the tool to refuse.
 */
import {
  allows,
  alternativesOf,
  fieldOf,
  hasType,
  isObject,
  type JsonObject,
  type Schema,
  typesOf,
} from './json-schema.js';

/**
 * - `exact`: a value that the schema allows is never changed. Only an MCP server knows what "" or null means to it.
 * - `built-in`: besides, "" in an optional field counts as absent, unless the schema says `minLength: 0`.
 */
export type FitMode = 'exact' | 'built-in';

/** The keys under which models nest the whole of their arguments. */
const WRAPPERS = ['arguments', 'args', 'parameters', 'params', 'input', 'properties'];

/** What a model that fills in every field writes for "nothing". */
function isPlaceholder(value: unknown): boolean {
  if (typeof value === 'string') return /^(|null|none|nil|undefined|n\/a|0|\[\]|\{\})$/i.test(value.trim());
  if (value instanceof Object) return Object.values(value).every(isPlaceholder);
  return value === null || value === false || value === 0 || value === -1;
}

/** JSON inside a string often has a code fence around it, or bare line breaks in its own strings. */
function decode(text: string): unknown {
  const json = text
    .trim()
    .replace(/^```(?:json)?([^]*)```$/, '$1')
    .replace(/"(?:[^"\\]|\\[^])*"?/g, (literal) =>
      literal.replace(/[\n\r\t]/g, (char) => JSON.stringify(char).slice(1, -1)),
    );
  try {
    const value: unknown = JSON.parse(json);
    return typeof value === 'string' ? decode(value) : value;
  } catch {
    // Text that is not JSON is taken as ordinary text.
    return text;
  }
}

function convertType(value: unknown, schema: Schema): unknown {
  if (value === null || hasType(value, schema)) return value;
  const types = typesOf(schema);
  if (typeof value === 'string') {
    const decoded = decode(/^\s*(true|false)\s*$/i.test(value) ? value.toLowerCase() : value);
    const lostDigits = Number.isInteger(decoded) && !Number.isSafeInteger(decoded);
    if (hasType(decoded, schema) && !lostDigits) return decoded;
    if (decoded instanceof Object) return convertType(decoded, schema);
    // A list whose JSON is broken must not pass for a list's only item.
    if (/^\s*\[/.test(value)) return value;
  }
  if (types.includes('boolean') && (value === 0 || value === 1)) return value === 1;
  // A fraction is not turned into text: 1.10 has become 1.1 by now.
  if (types.includes('string') && (typeof value === 'boolean' || Number.isSafeInteger(value)))
    return JSON.stringify(value);
  if (types.includes('array')) return [value];
  return Array.isArray(value) && value.length === 1 ? convertType(value[0], schema) : value;
}

/** The one candidate that differs from the word only in case, spaces, "_" or "-". */
function spelledAs(word: string, candidates: unknown[]): string {
  const letters = (text: string) => text.toLowerCase().replace(/(?<=\p{L})[_-](?=\p{L})|\s/gu, '');
  const matches = candidates.filter((each) => typeof each === 'string' && letters(each) === letters(word));
  return matches.length === 1 ? (matches[0] as string) : word;
}

/** Corrects misplaced fields: nested once too often, misspelt, or one item's fields in place of their list. */
function arrange(given: JsonObject, schema: Schema): JsonObject {
  const { properties = {}, required = [] } = schema;
  const known = Object.keys(properties);
  const names = Object.keys(given).filter((name) => name !== 'name' || known.includes(name));
  if (names.length === 1 && WRAPPERS.includes(names[0]!) && !known.includes(names[0]!)) {
    const inner = convertType(given[names[0]!], { type: 'object' });
    if (isObject(inner)) return arrange(inner, schema);
  }

  const missing = known.filter((name) => !Object.hasOwn(given, name));
  const fields = Object.entries(given).map(([name, value]) => [spelledAs(name, missing), value] as const);
  const arranged = Object.fromEntries(fields);
  const strays = Object.fromEntries(fields.filter(([name]) => !known.includes(name)));
  const list = required.find(
    (name) =>
      !Object.hasOwn(arranged, name) &&
      properties[name]?.items?.required?.length &&
      properties[name].items.required.every((field) => Object.hasOwn(strays, field)),
  );
  if (!list) return arranged;
  return Object.fromEntries([...fields.filter(([name]) => known.includes(name)), [list, [strays]]]);
}

function meansAbsent(value: unknown, schema: Schema | false, mode: FitMode): boolean {
  if (!isPlaceholder(value)) return false;
  if (!schema) return true;
  if (mode === 'built-in' && (value === null || (value === '' && schema.minLength !== 0))) return true;
  // Built-in tools trim a text before they measure it.
  if (mode === 'built-in' && typeof value === 'string' && !allows(schema, value.trim()))
    return !allows(schema, decode(value.trim()));
  if (allows(schema, value)) return false;
  // "0" for an offset is that offset, and 0 for a flag is false. But 0 for a name is no name.
  const fitted = fit(value, schema, mode);
  return typeof fitted === 'string' || Array.isArray(fitted) || !allows(schema, fitted);
}

function fitFields(given: JsonObject, schema: Schema, mode: FitMode): JsonObject {
  const fields = Object.entries(arrange(given, schema)).flatMap(([name, value]): [string, unknown][] => {
    const field = fieldOf(schema, name);
    if (!schema.required?.includes(name) && meansAbsent(value, field, mode)) return [];
    return [[name, field ? fit(value, field, mode) : value]];
  });
  return Object.fromEntries(fields);
}

function fit(given: unknown, schema: Schema, mode: FitMode): unknown {
  if (mode === 'exact' && allows(schema, given)) return given;
  let value = convertType(given, schema);
  const choices = 'const' in schema ? [schema.const] : schema.enum;
  if (typeof value === 'string' && choices) value = spelledAs(value, choices);
  if (Array.isArray(value) && schema.items) {
    const { items } = schema;
    const isGap = (item: unknown) => mode === 'built-in' && (item === null || item === '');
    value = value.filter((item) => !isGap(item)).map((item) => fit(item, items, mode));
  }
  if (isObject(value) && schema.properties) value = fitFields(value, schema, mode);
  for (const part of schema.allOf ?? []) value = fit(value, part, mode);

  const alternatives = alternativesOf(schema) ?? [];
  const own = alternatives.find((each) => allows(each, value));
  for (const each of own ? [own] : alternatives) {
    const fitted = fit(value, each, mode);
    if (allows(each, fitted)) return fitted;
  }
  return value;
}

export function fitArguments(given: JsonObject, schema: Schema, mode: FitMode): JsonObject {
  const fitted = fit(given, schema, mode);
  return isObject(fitted) ? fitted : given;
}
