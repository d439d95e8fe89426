import { randomUUID } from 'node:crypto';
import type { Forge } from '../channels/github/forge.js';
import { awaitsApproval, isSettled, JOB_GRACE_MS, SERVER, type CallResult } from '../domain/calls.js';
import type { Wakeup } from '../domain/workflows.js';
import { log } from '../runtime/log.js';
import type { Database } from '../store/database.js';
import { callMcp } from './mcp/call.js';
import { McpServers } from './mcp/servers.js';

interface Means {
  mcp: McpServers;
  forge?: Forge;
  wake: (wakeup: Wakeup) => void;
}

/** Does one of the Jobs that need no machine. Like a command, a slow one is "running" after a few seconds. */
export async function serve(db: Database, { mcp, forge, wake }: Means, id: string): Promise<void> {
  const call = await db.transaction((tx) => tx.calls.claimForServer(id, randomUUID()));
  if (!call || awaitsApproval(call)) return;
  const { input, first } = call;

  async function answer(result: CallResult): Promise<void> {
    await db.transaction(async (tx) => {
      const job = await tx.jobs.find(id);
      if (!job || isSettled(job) || awaitsApproval(job)) return;
      await (result.kind === 'approval' ? tx.approvals.ask(job, result) : tx.calls.answer(id, SERVER, result));
    });
    wake({ workflow: 'ticket', key: call!.ticket, reason: 'message', id });
  }

  const slow = setTimeout(() => {
    answer({ kind: 'running', output: '' }).catch((err: unknown) =>
      log.warn({ err, job: id }, 'Could not mark a Job as running'),
    );
  }, JOB_GRACE_MS);
  const result =
    input.kind === 'mcp'
      ? callMcp(db, mcp, input, first)
      : // Loaded only by an instance that uses it.
        import('./forge/index.js').then(({ callForge }) => callForge(db, forge, call, input, first));
  await answer(await result.finally(() => clearTimeout(slow)));
}
