/**
 * Puts looks to machines. A daemon only dials out, so it keeps a request open at the gateway, and gets looks as the
 * answer.
 */
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { messageOf } from '../domain/errors.js';
import {
  type Inspection,
  INSPECTION_POLL_MS,
  type InspectionAnswer,
  type Question,
  type InspectionResult,
  INSPECTION_RESULTS,
} from '../domain/machines/inspections.js';
import { type Redact, redactWithin } from '../domain/secrets.js';
import { principalOf, type Ticket } from '../domain/tickets/tickets.js';
import { log } from '../runtime/log.js';
import type { Database } from '../store/database.js';

/** Within what the command line waits for an answer. */
const PATIENCE_MS = 12_000;
/** How soon an API learns of what another has put in the table. */
const CHECK_MS = 500;

/** The machine cannot show what was asked for. The message is a reason, to follow "because". */
export class InspectionFailed extends Error {}

const AWAY = { invited: 'has not joined yet', offline: 'is offline', revoked: 'is gone', 'on demand': 'is gone' };

export function createInspector({ read }: Database<'inspections' | 'machines'>, redact: Redact) {
  const bell = new EventEmitter().setMaxListeners(0);

  const check = setInterval(() => {
    if (bell.eventNames().length === 0) return;
    read.inspections.due().then(
      (keys) => keys.forEach((key) => bell.emit(`due:${key}`)),
      (error: unknown) => log.debug({ problem: messageOf(error) }, 'Could not check for looks'),
    );
  }, CHECK_MS).unref();

  /** Resolves when something is due under that key, or when the wait is over. */
  function ring(key: string, waitMs: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const end = () => {
        clearTimeout(timer);
        bell.off(`due:${key}`, end);
        resolve();
      };
      const timer = setTimeout(end, waitMs);
      bell.on(`due:${key}`, end);
      signal?.addEventListener('abort', end);
    });
  }

  return {
    /** The server's secrets are taken out of what is seen, and this does the same for text from elsewhere. */
    redact,

    /** Asks about the folder of a Ticket that is no subagent. Throws Unseen. */
    async ask<Q extends Question>(
      ticket: Ticket,
      question: Q,
      machine = ticket.machine,
    ): Promise<InspectionResult<Q['kind']>> {
      if (machine === null) throw new InspectionFailed('it has no machine');
      const { state } = await read.machines.get(machine);
      if (state !== 'online') throw new InspectionFailed(`${machine} ${AWAY[state]}`);

      const id = randomUUID();
      const answered = ring(id, PATIENCE_MS);
      await read.inspections.add(machine, { id, ticket: ticket.id, for: principalOf(ticket), question });
      bell.emit(`due:${machine}`);
      await answered;
      const answer = await read.inspections.remove(id);
      if (!answer) throw new InspectionFailed(`${machine} did not answer in time`);
      if ('refusal' in answer) throw new InspectionFailed(`${machine} says: ${answer.refusal}`);
      const { data } = INSPECTION_RESULTS[question.kind].safeParse(answer.sight);
      if (!data) throw new InspectionFailed(`the answer of ${machine} could not be read`);
      return data as InspectionResult<Q['kind']>;
    },

    /** For the gateway. A request whose daemon has gone takes nothing. */
    async next(machine: string, gone: AbortSignal): Promise<Inspection[]> {
      const waiting = await read.inspections.take(machine);
      if (waiting.length > 0) return waiting;
      await ring(machine, INSPECTION_POLL_MS, gone);
      return gone.aborted ? [] : read.inspections.take(machine);
    },

    async answer(id: string, machine: string, answer: InspectionAnswer): Promise<void> {
      if (await read.inspections.answer(id, machine, redactWithin(answer, redact))) bell.emit(`due:${id}`);
    },

    stop: () => clearInterval(check),
  };
}

export type Inspector = ReturnType<typeof createInspector>;
