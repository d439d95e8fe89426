import { type Request, type RequestHandler, type Response, Router } from 'express';
import type { z } from 'zod';
import { type AnswerOf, type Operation, PARAMETER, type ParamsOf } from '../domain/api/operation.js';
import { parseOrRefuse } from '../domain/errors.js';
import type { Caller } from '../domain/people/people.js';
import type { Reader } from '../domain/people/reader.js';
import { callerOf, readerOf, requireOwner } from './auth.js';

/** A value that becomes a T once it is written as JSON. */
type BeforeJson<T> = string extends T ? T | Date : T extends object ? { [Key in keyof T]: BeforeJson<T[Key]> } : T;

export interface RouteInput<Op extends Operation> {
  params: ParamsOf<Op>;
  query: z.output<Op['query']>;
  body: z.output<Op['body']>;
  caller: Op extends { tokenless: true } ? undefined : Caller;
  /** What the caller may read. Every look-up in the store takes it. */
  reader: Op extends { tokenless: true } ? undefined : Reader;
  request: Request;
  /** The response is given only for setting headers. */
  response: Response;
}

type Route = (router: Router) => void;

/** Mounts raw handlers, for a route that reads or writes something other than JSON. */
export function mount({ method, path }: Operation, ...handlers: RequestHandler[]): Route {
  return (router) =>
    router[method.toLowerCase() as Lowercase<typeof method>](path.replace(PARAMETER, ':$1'), ...handlers);
}

/** Serves an operation. The handler gets its checked input, and must return the declared answer. */
export function serve<Op extends Operation & { status?: number }>(
  operation: Op,
  handle: (asked: RouteInput<Op>) => BeforeJson<AnswerOf<Op>> | Promise<BeforeJson<AnswerOf<Op>>>,
  ...before: RequestHandler[]
): Route {
  const { tokenless, ownersOnly, params, query, body, status = 200 } = operation;
  return mount(operation, ...before, async (request, response) => {
    if (ownersOnly) requireOwner(request, ownersOnly);
    const asked = {
      caller: tokenless ? undefined : callerOf(request),
      reader: tokenless ? undefined : readerOf(request),
      params: params ? parseOrRefuse(params, request.params) : request.params,
      query: query && parseOrRefuse(query, request.query),
      body: body && parseOrRefuse(body, request.body ?? {}),
      request,
      response,
    };
    const answer = await handle(asked as RouteInput<Op>);
    response.status(status).json(answer);
  });
}

export function routes(...served: Route[]): Router {
  const router = Router();
  for (const addTo of served) addTo(router);
  return router;
}
