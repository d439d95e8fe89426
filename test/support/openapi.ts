/** GitHub's published description of its API and its webhooks, as the judge of a fake. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Ajv } from 'ajv';

interface Schema {
  $ref?: string;
  type?: string;
  nullable?: boolean;
  enum?: unknown[];
  minimum?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  allOf?: Schema[];
  oneOf?: Schema[];
  anyOf?: Schema[];
}

type Content = { content?: Record<string, { schema: Schema }> };

interface Operation {
  parameters?: { name: string; in: string; schema: Schema }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

/** Ajv reads `nullable` more strictly than OpenAPI 3.0's writers do. */
function asJsonSchema(_key: string, value: unknown): unknown {
  const { nullable, type, enum: values } = (value ?? {}) as Schema;
  if (nullable !== true) return value;
  if (!type) return { anyOf: [{ ...(value as Schema), nullable: undefined }, { type: 'null' }] };
  return values && !values.includes(null) ? { ...(value as Schema), enum: [...values, null] } : value;
}

const file = createRequire(import.meta.url).resolve('@octokit/openapi/generated/api.github.com.json');
const spec = JSON.parse(
  readFileSync(file, 'utf8').replaceAll('"#/components/', '"github#/components/'),
  asJsonSchema,
) as {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
};
const ajv = new Ajv({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
});
ajv.addSchema({ components: { schemas: spec.components.schemas } }, 'github');

function resolve<T extends object>(given: T): T {
  const { $ref } = given as Schema;
  return $ref
    ? resolve(
        $ref
          .split('/')
          .slice(1)
          .reduce((node, key) => (node as Record<string, object>)[key]!, spec as object) as T,
      )
    : given;
}

function requireValid(schema: Schema, value: unknown, what: string): void {
  if (!ajv.validate(schema, value)) throw new Error(`${what} breaks GitHub's schema: ${ajv.errorsText()}`);
}

const BLANKS: Record<string, unknown> = { string: '', integer: 1, number: 1, boolean: false };

/** Adds whatever the schema requires and a test has no interest in. Throws at a field that GitHub does not have. */
function complete(reference: Schema, given: unknown, at: string): unknown {
  const schema = resolve(reference);
  if (given === null || (given === undefined && (schema.nullable ?? schema.anyOf?.at(-1)?.type === 'null')))
    return null;
  const choices = schema.properties ? undefined : (schema.oneOf ?? schema.anyOf);
  if (choices) return complete(choices[0]!, given, at);
  if (schema.type === 'array')
    return ((given ?? []) as unknown[]).map((item) => complete(schema.items ?? {}, item, at));

  const parts = [schema, ...(schema.allOf ?? []).map(resolve)];
  if (!parts.some(({ properties }) => properties)) return given ?? schema.enum?.[0] ?? BLANKS[schema.type ?? ''] ?? {};
  const fields = (given ?? {}) as Record<string, unknown>;
  const names = new Set([
    ...parts.flatMap(({ required = [] }) => required),
    ...Object.keys(fields).filter((name) => fields[name] !== undefined),
  ]);
  const entries = [...names].map((name) => {
    const versions = parts.flatMap(({ properties }) => properties?.[name] ?? []);
    if (versions.length === 0 && name in fields) throw new Error(`GitHub has no field ${at}.${name}.`);
    return [
      name,
      complete(
        versions.find((each) => resolve(each).properties) ? { allOf: versions } : (versions[0] ?? {}),
        fields[name],
        `${at}.${name}`,
      ),
    ];
  });
  return Object.fromEntries(entries) as unknown;
}

function genuine(schema: Schema, given: unknown, what: string): unknown {
  const whole = complete(schema, given, what);
  requireValid(schema, whole, what);
  return whole;
}

function operation(route: string): Operation {
  const [method = '', path = ''] = route.split(' ');
  const found = spec.paths[path]?.[method.toLowerCase()];
  if (!found) throw new Error(`GitHub has no route ${route}.`);
  return found;
}

const jsonOf = (given: Content | undefined) => given && resolve(given).content?.['application/json']?.schema;

export function checkRequest(route: string, query: URLSearchParams, body: unknown): void {
  const { parameters = [], requestBody } = operation(route);
  for (const [name, value] of query) {
    const { schema } = parameters.map(resolve).find((each) => each.in === 'query' && each.name === name) ?? {};
    if (!schema) throw new Error(`${route} takes no parameter ${name}.`);
    requireValid(schema, schema.type === 'integer' ? Number(value) : value, `${route}?${name}`);
  }
  const schema = jsonOf(requestBody);
  if (!schema || body === undefined) return;
  // Completing it finds the fields that GitHub would silently ignore.
  complete(schema, body, route);
  requireValid(schema, body, route);
}

/** The route's first successful answer, with these fields. */
export function answerTo(route: string, given: unknown): { status: number; body: unknown } {
  const [status, answer] = Object.entries(operation(route).responses).find(([code]) => code.startsWith('2'))!;
  return { status: Number(status), body: genuine(jsonOf(answer) ?? {}, given, route) };
}

export function webhookPayload(event: string, given: { action?: string }): unknown {
  const name = ['webhook', event, given.action].filter(Boolean).join('-').replaceAll('_', '-');
  return genuine(spec.components.schemas[name]!, given, name);
}
