/**
 * How a route of the HTTP API is declared. The API serves it, the command line calls it and the OpenAPI document
 * describes it, all from this one declaration.
 */
import { z } from 'zod';

export interface Operation {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Under /v1, with its parameters in braces. */
  path: string;
  summary: string;
  description?: string;
  /** Set if only owners may use it: what they can do, to follow "Only an owner can". */
  ownersOnly?: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** 200 by default. */
  status?: number;
  answer: z.ZodType;
  /** What its statuses mean, beyond those that any route can answer with. */
  problems?: Record<number, string>;
}

type ParameterNames<Path> = Path extends `${string}{${infer Name}}${infer Rest}` ? Name | ParameterNames<Rest> : never;
export type ParamsOf<Op extends Operation> = Record<ParameterNames<Op['path']>, string>;
export type AnswerOf<Op extends Operation> = z.output<Op['answer']>;

export const PARAMETER = /\{(\w+)\}/g;

export const timestamp = z.iso.datetime().meta({ id: 'Timestamp' });

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.object({
    items: z.array(item),
    next: z.string().nullable().describe('Pass it as `after` for the following page. Null on the last.'),
  });
