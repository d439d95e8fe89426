import type { Request, Router } from 'express';
import { STEERING } from '../../domain/api/steering.js';
import { Problem } from '../../domain/errors.js';
import type { Question } from '../../domain/machines/inspections.js';
import { mayResume } from '../../domain/people/access.js';
import type { Person } from '../../domain/people/people.js';
import { takeoverOf, type Ticket } from '../../domain/tickets/tickets.js';
import type { Database, Slice } from '../../store/database.js';
import { callerOf, readerOf } from '../auth.js';
import { InspectionFailed, type Inspector } from '../inspections.js';
import { readableTicket } from '../open-ticket.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';
import { presentTicket } from './tickets.js';

type Tables = 'tickets' | 'settings' | 'machines' | 'pauses' | 'takeovers' | 'retries';

async function requireMachine(store: Slice<Tables>, request: Request, ticket: Ticket): Promise<Ticket> {
  if (await store.machines.mayBeUsedBy(ticket, callerOf(request))) return ticket;
  throw new Problem(403, `Only those who may use ${ticket.machine} can steer this Ticket. You can stop it.`);
}

const steerable = async (store: Slice<Tables>, request: Request, id: string) =>
  requireMachine(store, request, await readableTicket(store, readerOf(request), id));

async function resumable(store: Slice<Tables>, request: Request, id: string): Promise<Ticket> {
  const seen = await store.tickets.findOutline(id, readerOf(request), { subagents: false });
  return seen?.withheld && mayResume(callerOf(request), seen)
    ? requireMachine(store, request, seen)
    : steerable(store, request, id);
}

export function steeringRoutes(db: Database<Tables>, { inspector }: { inspector: Inspector }): Router {
  const { read } = db;
  const current = async (request: Request, id: string) =>
    presentTicket(
      await read.settings.current(),
      found(await read.tickets.findOutline(id, readerOf(request)), 'Ticket'),
    );

  const steer = <T>(
    request: Request,
    id: string,
    change: (tx: Slice<Tables>, ticket: Ticket, by: Person) => Promise<T>,
  ) => db.transaction(async (tx) => change(tx, await steerable(tx, request, id), callerOf(request)));

  /** An absent machine must not keep a person from their work, so a failure is returned as text and not thrown. */
  const inspect = <Q extends Question>(ticket: Ticket, question: Q) =>
    inspector.ask(ticket, question).catch((error: unknown) => {
      if (error instanceof InspectionFailed) return error.message;
      throw error;
    });

  async function changesIn(ticket: Ticket) {
    const since = takeoverOf(ticket)?.mark;
    if (since) return inspect(ticket, { kind: 'changes', since });
    return ticket.place?.type === 'clone'
      ? 'the machine gave no answer at the take-over'
      : 'your folder is no git clone';
  }

  async function handBack(request: Request, ticket: Ticket, note?: string): Promise<void> {
    const changes = await changesIn(ticket);
    await steer(request, ticket.id, async (tx, now, by) => {
      const takeover = takeoverOf(now);
      if (!takeover || takeover.at !== takeoverOf(ticket)?.at)
        throw new Problem(409, `${now.id} is not taken over, so there is nothing to hand back.`);
      await tx.takeovers.handBack(now, { by, note, changes });
    });
  }

  return routes(
    serve(STEERING.pauseTicket, async ({ params: { id }, request }) => {
      await steer(request, id, (tx, ticket, by) => tx.pauses.pause(ticket, by));
      return current(request, id);
    }),

    serve(STEERING.resumeTicket, async ({ params: { id }, request }) => {
      const ticket = await resumable(read, request, id);
      if (takeoverOf(ticket)) await handBack(request, ticket);
      else await db.transaction(async (tx) => tx.pauses.resume(await resumable(tx, request, id), callerOf(request)));
      return current(request, id);
    }),

    serve(STEERING.retryTicket, async ({ params: { id }, request }) => {
      await steer(request, id, (tx, ticket, by) => tx.retries.retry(ticket, by));
      return current(request, id);
    }),

    serve(STEERING.takeOverTicket, async ({ params: { id }, request }) => {
      const begunAt = await steer(request, id, (tx, ticket, by) => tx.takeovers.begin(ticket, by));
      const ticket = await read.tickets.get(id);
      if (begunAt && ticket.place?.type === 'clone') {
        const mark = await inspect(ticket, { kind: 'mark' });
        if (typeof mark !== 'string') await db.transaction((tx) => tx.takeovers.mark(id, begunAt, mark));
      }
      return current(request, id);
    }),

    serve(STEERING.handBackTicket, async ({ params: { id }, body, request }) => {
      await handBack(request, await steerable(read, request, id), body.note || undefined);
      return current(request, id);
    }),
  );
}
