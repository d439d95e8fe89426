/**
 * How a route of the HTTP API is declared. The API serves it, the command line calls it and the OpenAPI document
 * describes it, all from this one declaration.
 */
import { z } from 'zod';

export interface Operation {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The path, with its parameters in braces. */
  path: string;
  /** The path is not under /v1. */
  unversioned?: true;
  tokenless?: true;
  summary: string;
  description?: string;
  /** Set if only owners may use the route. The text completes the sentence "Only an owner can…". */
  ownersOnly?: string;
  /** The schema of the path's parameters. It is needed only if one of them is not plain text, such as a number. */
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The media type of a body that is not JSON. */
  bodyType?: string;
  /** The status of a successful answer, 200 by default. */
  status?: 201 | 202 | 204 | '2XX';
  answer: z.ZodType;
  /** The media type of an answer that is not JSON. */
  answerType?: string;
  /** What the route's error statuses mean, apart from those that any route can answer with. */
  problems?: Record<number, string>;
}

type ParameterNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParameterNames<Rest> : never;
export type ParamsOf<Op extends Operation> = Op extends { params: z.ZodObject }
  ? z.output<Op['params']>
  : Record<ParameterNames<Op['path']>, string>;
export type AnswerOf<Op extends Operation> = z.output<Op['answer']>;

/** One item of what a list answers. */
export type ItemOf<Op extends Operation> = AnswerOf<Op> extends { items: (infer Item)[] } ? Item : never;

export const PARAMETER = /\{(\w+)\}/g;

export const timestamp = z.iso.datetime().meta({ id: 'Timestamp' });

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.object({
    items: z.array(item),
    next: z.string().nullable().describe('Pass it as `after` for the following page. Null on the last.'),
  });

export const pageQuery = z.object({
  after: z.string().max(100).optional().describe('The `next` of the page before.'),
  limit: z.coerce.number().int().min(1).max(1000).default(200),
});

/** The query of a list whose cursor is the number of items read so far. */
export const countedQuery = pageQuery.extend({ after: z.coerce.number().int().min(0).max(1e6).default(0) });

export const NO_CONTENT = { status: 204, answer: z.void() } as const;
export const bytes = z.string().meta({ format: 'binary' });
export const authorRole = z.enum(['owner', 'member', 'guest', 'bot', 'peer']);

/** An error's body, as RFC 9457 defines it. */
export const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe('What happened, and what to do.'),
  })
  .meta({ id: 'Problem' });

export const pathOf = ({ path, unversioned }: Operation): string => (unversioned ? path : `/v1${path}`);
