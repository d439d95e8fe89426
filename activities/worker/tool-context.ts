import { type CallInput, isForServer, isJob } from '../../domain/calls/inputs.js';
import { firstWaitMs } from '../../domain/calls/waits.js';
import { Refusal } from '../../domain/errors.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { AnswerSource, Loop } from '../../domain/tickets/loop.js';
import type { Report } from '../../domain/tickets/reports.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';
import type { Tool } from '../conversation/tools.js';
import { closeOnMachine } from './evidence.js';
import { shareOnceAtWork } from './sharing.js';
import type { WorkerTables } from './state.js';

const MAX_RUNNING_JOBS = 25;

/** What a Worker's tools work with, inside the transaction that stores the step. */
export interface ToolContext {
  tx: Slice<WorkerTables>;
  ticket: Ticket;
  settings: Settings;
  /** The Loop that this step will leave behind. */
  loop: Loop;
  /** A report that ends the turn, once a tool or the step has made one. */
  closing?: Report;
  /** The newest Job of this step that the Worker waits for. The step's later calls to the machine follow it. */
  lastAwaited?: string;
  /** How many tokens one answer of `recall` may take. */
  recallTokens: number;
}

export type WorkerTool = Tool<ToolContext, AnswerSource>;

/** Every tool with an effect calls this first. It refuses if a report has ended the turn. A woken Worker is then at work. */
export function beginWork({ loop, closing }: ToolContext): void {
  if (closing) throw new Refusal(`your ${closing.status} report came before this call, and ended the turn`);
  delete loop.woken;
}

function requirePlace({ machine, place }: Ticket): void {
  if (machine === null) throw new Refusal('you have no machine. Switch to one if you can, or report that');
  if (!place)
    throw new Refusal(`your folder on ${machine} is not ready. End your turn, and you will be told when it is`);
}

export async function startCall(
  context: ToolContext,
  input: CallInput,
  waitMs = isJob(input) ? firstWaitMs(input, context.settings.limits) : 0,
): Promise<{ call: string }> {
  beginWork(context);
  if (!isForServer(input)) requirePlace(context.ticket);
  if (isJob(input) && (await context.tx.calls.countOpenJobs(context.ticket.id)) >= MAX_RUNNING_JOBS) {
    throw new Refusal(`${MAX_RUNNING_JOBS} Jobs are running already. Wait for some, or stop them`);
  }
  if (!isForServer(input)) await shareOnceAtWork(context.tx, context.ticket);
  if (isForServer(input)) return { call: await context.tx.calls.add(context.ticket, input, { waitMs }) };
  const call = await context.tx.calls.add(context.ticket, input, { waitMs, follows: context.lastAwaited });
  if (waitMs > 0) context.lastAwaited = call;
  return { call };
}

/** A report that ends the turn is filed once the machine has done the calls before it and brought the branch back. */
export async function close(context: ToolContext, report: Report): Promise<void> {
  const { tx, ticket } = context;
  context.closing = report;
  if (!ticket.place || ticket.parent) return;
  await closeOnMachine(tx, ticket, report, context.lastAwaited);
}
