import { Context } from '@temporalio/activity';
import { JOB_GRACE_MS, jobState } from '../domain/calls/calls.js';
import type { DaemonActivities } from '../domain/workflows.js';
import { log } from '../runtime/log.js';
import type { CallContext } from './call-context.js';
import { Job } from './jobs/job.js';
import { asResult, perform } from './perform.js';
import { whileServingRequests } from './repository/requests.js';
import type { ServerLink } from './server-link.js';
import { withMutex } from './mutexes.js';
import { findWorkdir } from './workdir.js';

/**
 * Cancelling an activity only stops it from waiting, and never ends a Job, because a time-out, a shutdown and a
 * continue-as-new cancel it too. The server ends a Job with a separate call.
 */
export function createDaemonActivities(context: CallContext, server: ServerLink): DaemonActivities {
  /** While a command runs, git in its clone may ask for what the clone lacks. */
  async function waitServingGit<T>(ticket: string, call: string, wait: () => Promise<T>): Promise<T> {
    const clone = findWorkdir(context.disk, ticket)?.clone;
    return clone ? whileServingRequests({ context, call, ticket, clone }, wait) : wait();
  }

  /** True if the call is a Job that is still running after `timeoutMs`. */
  async function run(ticket: string, id: string, timeoutMs: number): Promise<boolean> {
    const signal = Context.current().cancellationSignal;
    let owner = ticket;
    const begun = await withMutex(ticket, async () => {
      signal.throwIfAborted();
      const call = await server.claim(id, context.disk.id);
      if (!call) return null;
      owner = call.ticket;
      const work = () => perform(context, call).catch((error: unknown) => asResult(error, id));
      // A subagent works in its Ticket's folder, so its call also needs that Ticket's mutex.
      return call.ticket === ticket ? work() : withMutex(call.ticket, work);
    });
    if (!begun) return false;
    const result =
      begun instanceof Job
        ? await waitServingGit(owner, id, () => begun.result(timeoutMs, signal)).catch((error: unknown) => {
            signal.throwIfAborted();
            return asResult(error, id);
          })
        : begun;
    await server.answer(id, result);
    // A daemon that was started by hand logs to its owner's terminal, so there this line is left to audit.log.
    log[process.connected ? 'info' : 'debug']({ call: id, state: jobState({ result }) }, 'Answered a call');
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
