/** The part of JSON Schema that decides what shape a tool's arguments have. References are already resolved. */
export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  const?: unknown;
  minimum?: number;
  exclusiveMinimum?: number;
  minLength?: number;
  pattern?: string;
  format?: string;
  minItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  [keyword: string]: unknown;
}

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const typesOf = ({ type }: Schema): string[] => [type ?? []].flat();

export const alternativesOf = ({ anyOf, oneOf }: Schema): Schema[] | undefined => anyOf ?? oneOf;

/** The schema of an object's field. It is false if the object may not have that field. */
export function fieldOf({ properties = {}, additionalProperties = true }: Schema, name: string) {
  if (Object.hasOwn(properties, name)) return properties[name]!;
  return additionalProperties === true ? {} : additionalProperties;
}

export function hasType(value: unknown, schema: Schema): boolean {
  const own = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  const types = typesOf(schema);
  return types.length === 0 || types.some((type) => type === own || (type === 'integer' && Number.isInteger(value)));
}

const NEVER_EMPTY = /^(date|time|date-time|duration|email|hostname|ipv4|ipv6|uri|url|uuid)$/;

/** A pattern comes from outside and may take any time on a long text, so it is tried only on the empty one. */
const allowsEmptyText = ({ pattern = '', format = '' }: Schema) =>
  new RegExp(pattern).test('') && !NEVER_EMPTY.test(format);

/**
 * Returns false only if the schema certainly refuses the value. This is no validator: it passes whatever it does not
 * look at, such as upper bounds, and leaves those for the tool to check.
 */
export function allows(schema: Schema | false, value: unknown): boolean {
  if (!schema || !hasType(value, schema)) return false;
  const choices = 'const' in schema ? [schema.const] : schema.enum;
  if (choices && !(value instanceof Object) && !choices.includes(value)) return false;
  if (alternativesOf(schema)?.every((each) => !allows(each, value))) return false;
  if (schema.allOf?.some((each) => !allows(each, value))) return false;

  const { minimum = -Infinity, exclusiveMinimum = -Infinity, minLength = 0, minItems = 0, items = {} } = schema;
  if (typeof value === 'number') return value >= minimum && value > exclusiveMinimum;
  if (typeof value === 'string') return value.length >= minLength && (value !== '' || allowsEmptyText(schema));
  if (Array.isArray(value)) return value.length >= minItems && value.every((item) => allows(items, item));
  if (!isObject(value)) return true;
  return (
    (schema.required ?? []).every((name) => Object.hasOwn(value, name)) &&
    Object.entries(value).every(([name, field]) => allows(fieldOf(schema, name), field))
  );
}
