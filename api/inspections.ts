/**
 * Asks machines for read-only inspections, such as a log or a diff. A daemon only dials out, so it long-polls the gateway
 * for them, and uploads each result.
 */
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import {
  type Inspection,
  INSPECTION_POLL_MS,
  INSPECTION_RESULTS,
  type InspectionAnswer,
  type InspectionResult,
  type Question,
} from '../domain/machines/inspections.js';
import { type Redact, redactWithin } from '../domain/secrets.js';
import type { Ticket } from '../domain/tickets/tickets.js';
import { followChanges } from '../runtime/follow-changes.js';
import type { Database } from '../store/database.js';

/** This is shorter than the command line's own time limit, so that the command line gets the reason. */
const ANSWER_TIMEOUT_MS = 12_000;

/** The machine cannot show what was asked for. The message is a reason, to follow "because". */
export class InspectionFailed extends Error {}

const AWAY = { invited: 'has not joined yet', offline: 'is offline', revoked: 'is gone', 'on demand': 'is gone' };

export function createInspector({ read, feed }: Database<'inspections' | 'machines' | 'settings'>, redact: Redact) {
  /** Emits `due:<machine>` when a machine has inspections to take, and `due:<id>` when an inspection has its answer. */
  const events = new EventEmitter().setMaxListeners(0);

  // The feed tells of what other APIs put in the table. This API emits its own events directly.
  const stop = followChanges(feed, {
    topics: ['inspections'],
    failure: 'Could not check for inspections',
    async update() {
      if (events.eventNames().length === 0) return;
      for (const key of await read.inspections.due()) events.emit(`due:${key}`);
    },
  });

  /** `over` resolves when something is due under the key, when the time is up, or when `cancel` is called. */
  function waitUntilDue(key: string, waitMs: number) {
    let cancel!: () => void;
    const over = new Promise<void>((resolve) => {
      cancel = () => {
        clearTimeout(timer);
        events.off(`due:${key}`, cancel);
        resolve();
      };
      const timer = setTimeout(cancel, waitMs);
      events.on(`due:${key}`, cancel);
    });
    return { over, cancel };
  }

  return {
    /** Takes the server's secrets out of other text, as is done for inspections' answers. */
    redact,

    /** Asks about the folder of a Ticket that is no subagent. Throws InspectionFailed. */
    async ask<Q extends Question>(
      ticket: Ticket,
      question: Q,
      machine = ticket.machine,
    ): Promise<InspectionResult<Q['kind']>> {
      if (machine === null) throw new InspectionFailed('it has no machine');
      const { state } = await read.machines.get(machine);
      if (state !== 'online') throw new InspectionFailed(`${machine} ${AWAY[state]}`);

      const principal = await read.machines.principalOn(machine, ticket, await read.settings.current());
      const id = randomUUID();
      const answered = waitUntilDue(id, ANSWER_TIMEOUT_MS);
      await read.inspections.add(machine, { id, ticket: ticket.id, for: principal, question });
      events.emit(`due:${machine}`);
      await answered.over;
      const answer = await read.inspections.remove(id);
      if (!answer) throw new InspectionFailed(`${machine} did not answer in time`);
      if ('refusal' in answer) throw new InspectionFailed(`${machine} says: ${answer.refusal}`);
      const { data } = INSPECTION_RESULTS[question.kind].safeParse(answer.sight);
      if (!data) throw new InspectionFailed(`the answer of ${machine} could not be read`);
      return data as InspectionResult<Q['kind']>;
    },

    /** Answers a daemon's long poll. If the daemon has disconnected meanwhile, the inspections stay for its next one. */
    async next(machine: string, gone: AbortSignal): Promise<Inspection[]> {
      // The wait begins before the first read, so that an inspection which arrives during that read is not missed.
      const due = waitUntilDue(machine, INSPECTION_POLL_MS);
      gone.addEventListener('abort', due.cancel);
      try {
        const waiting = await read.inspections.take(machine);
        if (waiting.length > 0) return waiting;
        await due.over;
        return gone.aborted ? [] : await read.inspections.take(machine);
      } finally {
        due.cancel();
      }
    },

    async answer(id: string, machine: string, answer: InspectionAnswer): Promise<void> {
      if (await read.inspections.answer(id, machine, redactWithin(answer, redact))) events.emit(`due:${id}`);
    },

    stop,
  };
}

export type Inspector = ReturnType<typeof createInspector>;
