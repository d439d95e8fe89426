import { type Request, Router } from 'express';
import type { z } from 'zod';
import { type AnswerOf, type Operation, PARAMETER, type ParamsOf } from '../domain/api/operation.js';
import { parseOrRefuse } from '../domain/errors.js';
import type { Caller } from '../domain/people.js';
import { callerOf, requireOwner } from './auth.js';

/** What becomes a T once it is written as JSON. */
export type Unwritten<T> = string extends T ? T | Date : T extends object ? { [Key in keyof T]: Unwritten<T[Key]> } : T;

export interface Asked<Op extends Operation> {
  params: ParamsOf<Op>;
  query: z.output<Op['query']>;
  body: z.output<Op['body']>;
  caller: Caller;
  request: Request;
}

type Route = (router: Router) => void;

/** The handler gets what the operation declares, checked, and must return what it promises. */
export function serve<Op extends Operation & { status?: number }>(
  operation: Op,
  handle: (asked: Asked<Op>) => Promise<Unwritten<AnswerOf<Op>>>,
): Route {
  const { method, path, ownersOnly, query, body, status = 200 } = operation;
  return (router) =>
    router[method.toLowerCase() as Lowercase<typeof method>](
      path.replace(PARAMETER, ':$1'),
      async (request, response) => {
        const asked = {
          caller: ownersOnly ? requireOwner(request, ownersOnly) : callerOf(request),
          params: request.params,
          query: query && parseOrRefuse(query, request.query),
          body: body && parseOrRefuse(body, request.body ?? {}),
          request,
        };
        response.status(status).json(await handle(asked as Asked<Op>));
      },
    );
}

export function routes(...served: Route[]): Router {
  const router = Router();
  for (const addTo of served) addTo(router);
  return router;
}
