/** The routes that list what waits for a person, accept a report, and write to a Ticket. */
import type { Router } from 'express';
import { NEEDS } from '../../domain/api/needs.js';
import { Problem } from '../../domain/errors.js';
import { steer } from '../../intake/steer.js';
import type { Database } from '../../store/database.js';
import { needsOf, type NeedTables } from '../needs.js';
import { readableTicket } from '../open-ticket.js';
import { onePage } from '../paging.js';
import { routes, serve } from '../serve.js';

export function needRoutes(db: Database<NeedTables>): Router {
  return routes(
    serve(NEEDS.listNeeds, async ({ caller }) => onePage(await needsOf(db.read, caller))),

    serve(NEEDS.acceptReport, ({ params, body, reader }) =>
      db.transaction(async (tx) => {
        const ticket = await readableTicket(tx, reader, params.id);
        if (body.report !== undefined && body.report !== ticket.report)
          throw new Problem(409, `${ticket.id} has reported again. Read that first.`);
        await tx.board.accept(ticket.id, ticket.report);
      }),
    ),

    serve(NEEDS.unacceptReport, ({ params, reader }) =>
      db.transaction(async (tx) => {
        await tx.board.accept((await readableTicket(tx, reader, params.id)).id, null);
      }),
    ),

    serve(NEEDS.writeToTicket, async ({ params, body: { text, id }, caller, reader }) => {
      const trigger = await db.transaction(async (tx) => {
        const ticket = await readableTicket(tx, reader, params.id);
        return steer(tx, ticket, caller, { text, key: id && `${ticket.id}\n${caller.id}\n${id}` });
      });
      return { trigger: trigger.id, thread: trigger.thread };
    }),
  );
}
