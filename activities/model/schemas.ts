/** Rewrites tools' JSON Schemas into the part of OpenAPI 3.0 that Gemini reads. It refuses a request with any other keyword. */
import type { Dialect } from '../../domain/models/providers.js';
import type { ToolDefinition } from './prompt.js';

type Schema = Record<string, unknown>;

const KEPT = ['title', 'default', 'minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems', 'pattern'];
const FORMATS = ['string date-time', 'integer int32', 'integer int64', 'number float', 'number double'];
/** The model should still keep to these, so they move into the description. */
const MOVED_TO_DESCRIPTION = ['exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'uniqueItems', 'format', 'enum'];
/** References can describe a schema without end, or one that doubles at each level. */
const MAX_REFERENCES = 200;

const asSchema = (value: unknown): Schema => (typeof value === 'object' && value !== null ? (value as Schema) : {});
const asList = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

function merge(first: Schema, second: Schema): Schema {
  const properties = { ...asSchema(first.properties), ...asSchema(second.properties) };
  const required = [...asList(first.required), ...asList(second.required)];
  return { ...first, ...second, ...(Object.keys(properties).length > 0 && { properties, required }) };
}

function typesOf({ type, properties, items, enum: values }: Schema): unknown[] {
  if (type !== undefined) return asList(type);
  if (values) return [...new Set(asList(values).map((value) => (value === null ? 'null' : typeof value)))];
  // Gemini wants a type everywhere, and text can hold any value.
  return [properties ? 'object' : items ? 'array' : 'string'];
}

/** An integer's exclusive bound has an exact inclusive one. */
function withInclusiveBounds({ exclusiveMinimum: above, exclusiveMaximum: below, ...rest }: Schema): Schema {
  return {
    ...rest,
    ...(typeof above === 'number' && { minimum: Math.floor(above) + 1 }),
    ...(typeof below === 'number' && { maximum: Math.ceil(below) - 1 }),
  };
}

export function toOpenApi(root: Schema): Schema {
  let references = 0;

  /** Resolves `$ref`, `allOf` and `const`. A reference that is already being followed is not followed again. */
  function flatten({ $ref, allOf, const: only, ...own }: Schema, following: Set<string>): Schema {
    const parts = asList(allOf).map(asSchema);
    if (typeof $ref === 'string') {
      const path = $ref.split('/').slice(1);
      const found = path.reduce((at, key) => asSchema(at[key.replaceAll('~1', '/').replaceAll('~0', '~')]), root);
      parts.push(following.has($ref) || ++references > MAX_REFERENCES ? { type: found.type } : found);
      following.add($ref);
    }
    const flat = parts.map((part) => flatten(part, following));
    return [...flat, own, only === undefined ? {} : { enum: [only] }].reduce(merge);
  }

  function convert(given: unknown, followed: Set<string>): Schema {
    const following = new Set(followed);
    const { anyOf, oneOf, ...schema } = flatten(asSchema(given), following);
    const branches = asList(anyOf ?? oneOf).map((branch) => merge(schema, asSchema(branch)));
    const types = typesOf(schema);
    if (branches.length === 0 && types.length === 1) return convertPlain({ ...schema, type: types[0] }, following);

    // Gemini allows no keyword beside `anyOf`, so each choice carries what the choices have in common.
    const choices = branches.length > 0 ? branches : types.map((type) => ({ ...schema, type }));
    const real = choices.filter(({ type }) => type !== 'null').map((choice) => convert(choice, following));
    const all = real.flatMap((choice) => (choice.anyOf as Schema[] | undefined) ?? [choice]);
    const marked = real.length < choices.length ? all.map((choice) => ({ ...choice, nullable: true })) : all;
    return marked.length > 1 ? { anyOf: marked } : (marked[0] ?? { type: 'string', nullable: true });
  }

  function convertPlain(given: Schema, following: Set<string>): Schema {
    const { type } = given;
    const schema = type === 'integer' ? withInclusiveBounds(given) : given;
    const result: Schema = type === 'null' ? { type: 'string', nullable: true } : { type };
    for (const keyword of KEPT) if (schema[keyword] !== undefined) result[keyword] = schema[keyword];
    if (FORMATS.includes([type, schema.format].join(' '))) result.format = schema.format;
    const words = asList(schema.enum).filter((value) => typeof value === 'string' && value !== '');
    if (type === 'string' && words.length > 0) result.enum = words;
    if (type === 'array') result.items = convert(itemsOf(schema), following);

    const properties = Object.entries(asSchema(type === 'object' && schema.properties));
    if (properties.length > 0) {
      result.properties = Object.fromEntries(properties.map(([name, each]) => [name, convert(each, following)]));
      const required = properties.map(([name]) => name).filter((name) => asList(schema.required).includes(name));
      if (required.length > 0) result.required = required;
    }

    const told = MOVED_TO_DESCRIPTION.filter(
      (keyword) => schema[keyword] !== undefined && result[keyword] === undefined,
    );
    const notes = told.map((keyword) => `(${keyword}: ${JSON.stringify(schema[keyword])})`);
    const description = [...asList(schema.description), ...notes].join(' ');
    return description ? { ...result, description } : result;
  }

  return convert(root, new Set(['#']));
}

function itemsOf({ items, prefixItems }: Schema): unknown {
  const tuple = prefixItems ?? items;
  return Array.isArray(tuple) ? { anyOf: tuple } : items;
}

/** Gemini also refuses parameters that have no properties, so a tool without arguments has none. */
export function toolsFor({ openApiSchemas }: Dialect, tools: ToolDefinition[]): ToolDefinition[] {
  if (!openApiSchemas) return tools;
  return tools.map(({ parameters, ...tool }) => {
    const { anyOf, oneOf, ...top } = parameters;
    const converted = toOpenApi(top);
    return (converted.properties ? { ...tool, parameters: converted } : tool) as ToolDefinition;
  });
}
