import type { Client } from '@temporalio/client';
import { messageOf } from '../domain/errors.js';
import { EVERYTHING } from '../domain/people/reader.js';
import { OPEN_STATUSES } from '../domain/tickets/phase.js';
import { principalOf, reasonForWaiting, type Ticket } from '../domain/tickets/tickets.js';
import { MINUTE_MS } from '../domain/time.js';
import { FACTS, isSameDisplay, SEARCH_ATTRIBUTES, type TicketDisplay } from '../domain/visibility.js';
import { type DescribedStep, keyOfWorkflow, type StepResult, TASK_QUEUE, type Wakeup } from '../domain/workflows.js';
import { listWorkflows } from '../runtime/list-workflows.js';
import { log } from '../runtime/log.js';
import type { SearchAttributes } from '../runtime/search-attributes.js';
import type { Slice } from '../store/database.js';

const MAX_COMPARED = 5000;
const LIST_DEADLINE_MS = 5000;
const RUNNING_TICKETS = `WorkflowType = 'ticket' AND ExecutionStatus = 'Running' AND TaskQueue = '${TASK_QUEUE}'`;

/** Keeps what Temporal shows of each Ticket the same as what the store has. */
export class TicketDisplays {
  private comparedAt = 0;

  constructor(
    private readonly space: string,
    private readonly read: Slice<'tickets' | 'calls'>,
    private readonly searchAttributes: SearchAttributes,
  ) {}

  /** Takes a step, and adds to its result what the workflow is to show. A workflow of format 8 passes no `shown`. */
  async describeStep(
    id: string,
    shown: TicketDisplay | null | undefined,
    step: () => Promise<StepResult>,
  ): Promise<DescribedStep> {
    const changedDisplay = async () => {
      const display = await this.displayOf(await this.read.tickets.get(id));
      return shown && isSameDisplay(shown, display) ? undefined : display;
    };

    // A working Ticket's step may spend minutes in a model call, so the workflow is told of a change before that.
    const before = shown === undefined ? undefined : await changedDisplay();
    if (before?.status === 'working') return { next: 'step', open: {}, subagents: [], display: before };

    const result = await step();
    return { ...result, display: await changedDisplay(), kinds: await this.kindsOfOpenCalls(id, result) };
  }

  /**
   * Wakes the workflows whose search attributes are wrong, because a signal was lost or they began before an upgrade.
   * It also starts one for each waiting Ticket that has none, as after a restore. The sweep calls this method, which
   * compares once a minute and after each restart.
   */
  async wakeOutdated(temporal: Client, wake: (wakeup: Wakeup) => void, afterRestart: boolean): Promise<void> {
    if (!this.searchAttributes.usable() || (!afterRestart && Date.now() - this.comparedAt < MINUTE_MS)) return;
    this.comparedAt = Date.now();
    const running = await runningTickets(temporal, this.space);
    if (!running) return;
    const open = await this.read.tickets.list({ statuses: OPEN_STATUSES, reader: EVERYTHING, limit: MAX_COMPARED });
    const openById = new Map(open.map((ticket) => [ticket.id, ticket]));

    for (const { id, status } of open) {
      if (status === 'waiting' && !running.has(id)) wake({ workflow: 'ticket', key: id, reason: 'sweep' });
    }
    for (const [id, attributes] of running) {
      const ticket = openById.get(id) ?? (await this.read.tickets.find(id, EVERYTHING, { subagents: true }));
      if (!ticket) continue;
      const display = await this.displayOf(ticket);
      if (FACTS.some((fact, index) => display[fact] !== attributes[index]))
        wake({ workflow: 'ticket', key: id, reason: 'status' });
    }
  }

  private async displayOf(ticket: Ticket): Promise<TicketDisplay> {
    const { status, machine, parent } = ticket;
    const { origin } = principalOf(parent ? await this.read.tickets.get(parent) : ticket);
    return {
      status,
      waitsFor: reasonForWaiting(ticket),
      machine,
      origin,
      parent,
      searchable: this.searchAttributes.usable(),
    };
  }

  private async kindsOfOpenCalls(id: string, result: StepResult): Promise<DescribedStep['kinds']> {
    const open = result.next === 'pause' ? [] : Object.values(result.open).flat();
    if (open.length === 0) return undefined;
    const calls = (await this.read.calls.outstanding(id)).filter((call) => open.includes(call.id));
    return Object.fromEntries(calls.map((call) => [call.id, call.input.kind]));
  }
}

/** The search attributes of each Ticket's running workflow, in the order of FACTS. */
async function runningTickets(temporal: Client, space: string): Promise<Map<string, (string | null)[]> | undefined> {
  const running = new Map<string, (string | null)[]>();
  try {
    await temporal.withDeadline(Date.now() + LIST_DEADLINE_MS, async () => {
      for await (const { workflowId: id, typedSearchAttributes } of listWorkflows(temporal, space, RUNNING_TICKETS)) {
        const values = FACTS.map(
          (fact) => typedSearchAttributes.get({ name: SEARCH_ATTRIBUTES[fact], type: 'KEYWORD' }) ?? null,
        );
        if (running.set(keyOfWorkflow(id, 'ticket')!, values).size === MAX_COMPARED) break;
      }
    });
    return running;
  } catch (error) {
    // Temporal's visibility store can be down by itself, and the sweep has work that matters more.
    log.warn(
      { problem: messageOf(error) },
      "Could not list the Tickets' workflows; their search attributes may be out of date",
    );
    return undefined;
  }
}
