import { isPeek } from '../../domain/calls/waits.js';
import { traitsOf } from '../../domain/messages/channels.js';
import { OverBudget } from '../../domain/models/budgets.js';
import { promptsOpenTo } from '../../domain/peers/grants.js';
import type { Settings } from '../../domain/settings/settings.js';
import { hasEnded, obstacleOf } from '../../domain/tickets/phase.js';
import { planCards } from '../../domain/tickets/plan.js';
import { notice } from '../../domain/tickets/reports.js';
import { accountOf, isGuestTicket, isPeerTicket, pullsOf } from '../../domain/tickets/tickets.js';
import type { StepResult } from '../../domain/workflows.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { log } from '../../runtime/log.js';
import type { Database, Slice } from '../../store/database.js';
import { assessFailure, type FailureAssessment } from '../conversation/failures.js';
import { subagentSection, systemPrompt } from '../conversation/prompts.js';
import { Turn, type TurnOptions } from '../conversation/turn.js';
import type { McpServers } from '../mcp/servers.js';
import { lookupForWorker } from '../recall/lookup.js';
import { announcePull } from './audience.js';
import { collectEvents } from './events.js';
import { doHousekeeping, updateWait } from './housekeeping.js';
import { endIfWithdrawn, isWithdrawn } from './peer-work.js';
import { actOn, nextLoop } from './response.js';
import {
  housekeepingIsDue,
  jobsToPeekAt,
  modelIsDue,
  readState,
  shouldWaitFor,
  type State,
  whatNext,
  type WorkerTables,
} from './state.js';
import type { ToolContext, WorkerTool } from './tool-context.js';
import { toolsFor } from './tools.js';
import { awaitsLongJob } from './waits.js';

const MAX_CONTEXT_TOKENS = 200_000;
const RECALL_SHARE = 0.15;

export interface StepDependencies {
  endpoint: Endpoint;
  mcp: McpServers;
}

function turnOptions(state: State, endpoint: Endpoint, tools: WorkerTool[], settings: Settings): TurnOptions {
  const { ticket } = state;
  return {
    role: 'worker',
    conversation: ticket.id,
    keepsImages: true,
    account: accountOf(state.root),
    endpoint,
    tools: tools.map(({ definition }) => definition),
    system: systemPrompt(
      ticket.mandate.recipient ? 'assistant' : isGuestTicket(ticket) ? 'guest' : 'worker',
      promptsOpenTo(settings, ticket.author),
      ticket.parent ? subagentSection : {},
      tools.some(({ definition }) => definition.name === 'forge') ? [] : ['Pull requests'],
    ),
    maxContextTokens: MAX_CONTEXT_TOKENS,
    pinned: planCards(ticket.plan),
  };
}

async function callWorkerModel(
  db: Database<WorkerTables>,
  { endpoint, mcp }: StepDependencies,
  state: State,
): Promise<State> {
  const { id, loop: before } = state.ticket;
  const settings = await db.read.settings.current();
  if (isWithdrawn(settings, state.root)) return db.transaction((tx) => endIfWithdrawn(tx, id));
  const offered = isGuestTicket(state.ticket) ? { tools: [], problems: [] } : await mcp.catalogue(settings);
  const tools = toolsFor(state, settings, offered.tools);
  const turn = await Turn.begin(db, turnOptions(state, endpoint, tools, settings), settings);
  const events = await collectEvents(
    { ...(await lookupForWorker(db.read, settings, state.ticket)), tx: db.read },
    state,
    turn,
    isPeerTicket(state.ticket) ? [] : offered.problems,
  );
  turn.add(...events.entries);
  if (before.afresh) turn.startAfresh();
  const response = await turn.respond();
  log.info(
    { triggers: state.inbox.map((each) => each.id), tools: response.toolCalls.map(({ name }) => name) },
    'The Worker took a step',
  );

  return db.transaction(async (tx) => {
    const ticket = await tx.tickets.get(id);
    // The response has no effect if the Ticket was stopped meanwhile, or another attempt at this step got here first.
    if (ticket.status !== 'working' || JSON.stringify(ticket.loop) !== JSON.stringify(before)) return readState(tx, id);
    await turn.commit(tx);
    await tx.deliveries.take(id, state.inbox);
    await tx.calls.markShown(events.shown);
    await tx.calls.consume(events.consumed);
    await tx.calls.discard(state.calls.filter(isPeek).map((call) => call.id));

    const recallTokens = (turn.limitTokens * RECALL_SHARE) / Math.max(1, response.toolCalls.length);
    const context: ToolContext = { tx, ticket, settings, loop: nextLoop(state, events.hasNews), recallTokens };
    const loop = await actOn(context, response, tools);
    await tx.tickets.update(id, { loop });
    await announcePull(tx, state, loop);
    return readState(tx, id);
  });
}

async function peekAtJobs(tx: Slice<WorkerTables>, id: string): Promise<State> {
  const state = await readState(tx, id);
  for (const job of jobsToPeekAt(state))
    await tx.calls.add(state.ticket, { kind: 'job', job, action: 'output', peek: true });
  return readState(tx, id);
}

const owesAnnouncement = ({ ticket, calls }: State): boolean =>
  ticket.status === 'working' &&
  awaitsLongJob(calls) &&
  pullsOf(ticket).some(({ unannouncedSince }) => unannouncedSince);

async function announceWhileWaiting(tx: Slice<WorkerTables>, id: string): Promise<void> {
  const state = await readState(tx, id);
  if (owesAnnouncement(state)) await announcePull(tx, state, state.ticket.loop);
}

/** The Ticket fails if the fault is final. Otherwise it waits with nothing lost, and the person is told once. */
function handleFailedStep(
  db: Database<WorkerTables>,
  id: string,
  { problem, final, retryAfterMs }: FailureAssessment,
): Promise<StepResult> {
  return db.transaction(async (tx) => {
    const ticket = await tx.tickets.get(id);
    if (hasEnded(ticket.status)) return whatNext(await readState(tx, id));
    if (final) {
      const words = { en: `I had to give up. ${problem.en}`, zh: `我只好放弃了。${problem.zh}` };
      await tx.lifecycle.report(ticket, notice('failed', words));
      return whatNext(await readState(tx, id));
    }
    if (!ticket.loop.toldOfOutage && !traitsOf((await tx.threads.get(ticket.thread)).channel).open) {
      await tx.tickets.update(id, { loop: { ...ticket.loop, toldOfOutage: true } });
      const words = {
        en: `This work is on hold, and will go on once the model answers. ${problem.en}`,
        zh: `这项工作暂时搁置，模型恢复后会自动继续。${problem.zh}`,
      };
      await tx.lifecycle.report(ticket, notice('progress', words));
    }
    return { next: 'pause', retryAfterMs };
  });
}

function waitForBudget(db: Database<WorkerTables>, id: string): Promise<StepResult> {
  return db.transaction(async (tx) => {
    const state = await readState(tx, id);
    // An owner may have said "continue" since the check.
    const overrun = await tx.usage.overrun(await tx.settings.current(), accountOf(state.root));
    if (overrun && state.root.status === 'working') await tx.budgetWaits.begin(state.root, overrun);
    return whatNext(await readState(tx, id));
  });
}

/** Does whatever is due on a Ticket, with at most one model call, and tells its workflow what to do next. */
export async function step(
  db: Database<WorkerTables>,
  dependencies: StepDependencies,
  id: string,
): Promise<StepResult> {
  try {
    let state = await readState(db.read, id);
    if (housekeepingIsDue(state)) state = await db.transaction((tx) => doHousekeeping(tx, id));
    if (jobsToPeekAt(state).length > 0) state = await db.transaction((tx) => peekAtJobs(tx, id));
    if (modelIsDue(state)) state = await callWorkerModel(db, dependencies, state);
    else if (owesAnnouncement(state)) await db.transaction((tx) => announceWhileWaiting(tx, id));
    if (shouldWaitFor(state) !== obstacleOf(state.ticket.phase))
      state = await db.transaction((tx) => updateWait(tx, id));
    return whatNext(state);
  } catch (error) {
    return error instanceof OverBudget ? waitForBudget(db, id) : handleFailedStep(db, id, assessFailure(error, id));
  }
}
