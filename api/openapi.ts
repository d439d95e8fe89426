/** The OpenAPI document, made from the declarations that the routes are served by. */
import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from 'zod-openapi';
import { OPERATIONS_BY_TOPIC } from '../domain/api/index.js';
import { type Operation, pageQuery, PARAMETER, pathOf, problem } from '../domain/api/operation.js';
import { SPACE_HEADER } from '../domain/api/spaces.js';
import { OTHER_FORMS } from '../domain/settings/fields.js';

const JSON_TYPE = 'application/json';

/** These routes are the instance's, or find their space by other means. */
const IN_NO_SPACE = /^\/(settings|setup|spaces\/)/;
const takesSpace = ({ path, unversioned, tokenless }: Operation) =>
  !unversioned && !tokenless && !IN_NO_SPACE.test(path);

const SPACE_PARAMETER = {
  name: 'space',
  in: 'query',
  description: `Only if settings list spaces: the name of one of the caller's. By default it is the one that holds the id in the path, or else the caller's first. The header ${SPACE_HEADER} takes the same, percent-encoded.`,
  schema: { type: 'string' },
} as const;

const refusal = (description: string) => ({
  description,
  content: { 'application/problem+json': { schema: problem } },
});

function problemsOf({ path, tokenless, ownersOnly, params, query, body, problems }: Operation): Record<string, string> {
  return {
    ...((params ?? query ?? body) && { 400: 'The request has a mistake, which the problem names.' }),
    ...(!tokenless && { 401: 'The token is missing, wrong or revoked.' }),
    ...(ownersOnly && { 403: `Only an owner can ${ownersOnly}.` }),
    ...(path.includes('{') && { 404: "There is none, or it is someone else's to see." }),
    ...problems,
    default: 'Any other problem. After a 503 the same request is worth sending again.',
  };
}

/** Whatever type a list parses its cursor into, a client passes it as the text that `next` was. */
function withPlainCursor(query: z.ZodObject): z.ZodObject {
  const after = query.shape.after as z.ZodType | undefined;
  return after && !after.description ? query.extend({ after: pageQuery.shape.after }) : query;
}

function describe(operationId: string, topic: string, operation: Operation): ZodOpenApiOperationObject {
  const { path, summary, description, tokenless, params, query, body, status = 200, answer } = operation;
  const { bodyType = JSON_TYPE, answerType = JSON_TYPE } = operation;
  const names = Array.from(path.matchAll(PARAMETER), ([, name = '']) => name);
  return {
    operationId,
    tags: [topic],
    summary,
    description,
    ...(tokenless && { security: [] }),
    ...(takesSpace(operation) && { parameters: [{ $ref: '#/components/parameters/space' }] }),
    requestParams: {
      path: params ?? z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
      ...(query && { query: withPlainCursor(query) }),
    },
    ...(body && { requestBody: { required: !body.safeParse({}).success, content: { [bodyType]: { schema: body } } } }),
    responses: {
      [status]: {
        description: STATUS_CODES[status] ?? 'Success',
        ...(status !== 204 && { content: { [answerType]: { schema: answer } } }),
      },
      ...Object.fromEntries(Object.entries(problemsOf(operation)).map(([code, meaning]) => [code, refusal(meaning)])),
    },
  };
}

export function openApiDocument(url: string): ReturnType<typeof createDocument> {
  const paths: ZodOpenApiPathsObject = {};
  for (const [topic, operations] of Object.entries(OPERATIONS_BY_TOPIC)) {
    for (const [id, operation] of Object.entries(operations)) {
      const path = pathOf(operation);
      paths[path] = { ...paths[path], [operation.method.toLowerCase()]: describe(id, topic, operation) };
    }
  }
  return createDocument(
    {
      openapi: '3.1.0',
      info: { title: 'Super-agent', version: '1', description: 'Answers may gain fields in any release.' },
      servers: [{ url }],
      tags: Object.keys(OPERATIONS_BY_TOPIC).map((name) => ({ name })),
      security: [{ token: [] }],
      components: {
        parameters: { space: SPACE_PARAMETER },
        securitySchemes: {
          token: { type: 'http', scheme: 'bearer', description: "The dashboard's own pages send its cookie instead." },
        },
      },
      paths,
    },
    {
      override({ jsonSchema }) {
        // A client that is generated today must not reject the fields of tomorrow.
        if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        delete jsonSchema[OTHER_FORMS];
        // zod spells these out for every date and integer, which only buries the rest.
        if (jsonSchema.format === 'date-time') delete jsonSchema.pattern;
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      },
    },
  );
}
