import { Context } from '@temporalio/activity';
import { Mutex } from 'async-mutex';
import { JOB_GRACE_MS } from '../domain/calls.js';
import type { DaemonActivities } from '../domain/workflows.js';
import { Job } from './jobs/job.js';
import { asResult, type Bench, perform } from './perform.js';
import type { ServerLink } from './server-link.js';

/**
 * Cancellation only ever ends an activity's waiting: it also comes with a time-out, a shutdown or a continue-as-new.
 * Jobs are ended by calls of their own.
 */
export function createDaemonActivities(bench: Bench, server: ServerLink): DaemonActivities {
  const turns = new Map<string, Mutex>();

  /** One Ticket's calls take turns, so a stop cannot slip in between a command's claim and its launch. */
  async function inTurn<T>(ticket: string, work: () => Promise<T>): Promise<T> {
    const mutex = turns.get(ticket) ?? new Mutex();
    turns.set(ticket, mutex);
    try {
      return await mutex.runExclusive(work);
    } finally {
      if (!mutex.isLocked()) turns.delete(ticket);
    }
  }

  /** True if the call is a Job that is still running after `patienceMs`. */
  async function run(ticket: string, id: string, patienceMs: number): Promise<boolean> {
    const signal = Context.current().cancellationSignal;
    const begun = await inTurn(ticket, async () => {
      signal.throwIfAborted();
      const call = await server.claim(id, bench.disk.id);
      return call && perform(bench, call).catch((error: unknown) => asResult(error, id));
    });
    if (!begun) return false;
    const result =
      begun instanceof Job
        ? await begun.result(patienceMs, signal).catch((error: unknown) => {
            signal.throwIfAborted();
            return asResult(error, id);
          })
        : begun;
    await server.answer(id, result);
    return result.kind === 'running';
  }

  return {
    async runCalls(ticket, calls) {
      const running: string[] = [];
      for (const id of calls) if (await run(ticket, id, JOB_GRACE_MS)) running.push(id);
      return running;
    },

    async awaitJob(ticket, job) {
      await run(ticket, job, Infinity);
    },
  };
}
