import type { Request, Router } from 'express';
import { STEERING } from '../../domain/api/steering.js';
import { Problem } from '../../domain/errors.js';
import type { Question } from '../../domain/machines/inspections.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Database, Slice } from '../../store/database.js';
import { callerOf, visibleTicket } from '../auth.js';
import { type Inspector, InspectionFailed } from '../inspections.js';
import { routes, serve } from '../serve.js';
import { presentTicket } from './tickets.js';

type Tables = 'tickets' | 'threads' | 'machines' | 'pauses' | 'takeovers' | 'retries';

/** Steering a Ticket takes the right to use its machine. */
async function steerable(store: Slice<Tables>, request: Request, id: string): Promise<Ticket> {
  const ticket = await visibleTicket(store, request, id);
  const { name, role } = callerOf(request);
  if (await store.machines.maySteer(ticket, { author: name, role })) return ticket;
  throw new Problem(403, `Only those who may use ${ticket.machine} can steer this Ticket. You can stop it.`);
}

export function steeringRoutes(db: Database<Tables>, { inspector }: { inspector: Inspector }): Router {
  const { read } = db;
  const current = async (id: string) => presentTicket(await read.tickets.get(id));

  const steer = <T>(
    request: Request,
    id: string,
    change: (tx: Slice<Tables>, ticket: Ticket, by: string) => Promise<T>,
  ) => db.transaction(async (tx) => change(tx, await steerable(tx, request, id), callerOf(request).name));

  /** A machine that is away must not keep a person from their work, so its absence is only a reason. */
  const inspect = <Q extends Question>(ticket: Ticket, question: Q) =>
    inspector.ask(ticket, question).catch((error: unknown) => {
      if (error instanceof InspectionFailed) return error.message;
      throw error;
    });

  async function changesIn(ticket: Ticket) {
    const since = ticket.takeover?.mark;
    if (since) return inspect(ticket, { kind: 'changes', since });
    return ticket.place?.type === 'clone'
      ? 'the machine gave no answer at the take-over'
      : 'your folder is no git clone';
  }

  async function handBack(request: Request, ticket: Ticket, note?: string): Promise<void> {
    const changes = await changesIn(ticket);
    await steer(request, ticket.id, async (tx, now, by) => {
      if (!now.takeover || now.takeover.at !== ticket.takeover?.at)
        throw new Problem(409, `${now.id} is not taken over, so there is nothing to hand back.`);
      await tx.takeovers.handBack(now, { by, note, changes });
    });
  }

  return routes(
    serve(STEERING.pauseTicket, async ({ params: { id }, request }) => {
      await steer(request, id, (tx, ticket, by) => tx.pauses.pause(ticket, by));
      return current(id);
    }),

    serve(STEERING.resumeTicket, async ({ params: { id }, request }) => {
      const found = await steerable(read, request, id);
      await (found.takeover
        ? handBack(request, found)
        : steer(request, id, (tx, ticket, by) => tx.pauses.resume(ticket, by)));
      return current(id);
    }),

    serve(STEERING.retryTicket, async ({ params: { id }, request }) => {
      await steer(request, id, (tx, ticket, by) => tx.retries.retry(ticket, by));
      return current(id);
    }),

    serve(STEERING.takeOverTicket, async ({ params: { id }, request }) => {
      const takeover = await steer(request, id, (tx, ticket, by) => tx.takeovers.begin(ticket, by));
      const ticket = await read.tickets.get(id);
      if (takeover && ticket.place?.type === 'clone') {
        const mark = await inspect(ticket, { kind: 'mark' });
        if (typeof mark !== 'string') await db.transaction((tx) => tx.takeovers.mark(id, takeover, mark));
      }
      return current(id);
    }),

    serve(STEERING.handBackTicket, async ({ params: { id }, body, request }) => {
      await handBack(request, await steerable(read, request, id), body.note || undefined);
      return current(id);
    }),
  );
}
