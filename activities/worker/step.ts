import { log } from '../../runtime/log.js';
import { OverBudget, type Account } from '../../domain/models/budgets.js';
import { traitsOf } from '../../domain/messages/channels.js';
import { hasAuthority } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { excerpt } from '../../domain/text.js';
import { hasEnded, isGuests, MAX_REPORT_CHARS, type Loop } from '../../domain/tickets/tickets.js';
import type { ModelResponse } from '../../domain/models/transcript.js';
import type { StepResult } from '../../domain/workflows.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import type { Database } from '../../store/database.js';
import { subagentSection, systemPrompt } from '../conversation/prompts.js';
import { assess, type Setback } from '../conversation/setbacks.js';
import { dispatch } from '../conversation/tools.js';
import { Turn, type TurnOptions } from '../conversation/turn.js';
import type { McpServers } from '../mcp/servers.js';
import { close, type ToolContext } from './tool-context.js';
import { collectEvents } from './events.js';
import { keepHouse, updateWait } from './housekeeping.js';
import {
  atWork,
  housekeepingIsDue,
  modelIsDue,
  readState,
  shouldWaitFor,
  whatNext,
  type State,
  type WorkerTables,
} from './state.js';
import { toolsFor, type WorkerTool } from './tools.js';

const MAX_CONTEXT_TOKENS = 200_000;
const RECALL_SHARE = 0.15;
const MAX_MISTAKES = 3;
const MAX_OWED = 100;

export interface StepDependencies {
  endpoint: Endpoint;
  mcp: McpServers;
}

const accountOf = ({ root }: State): Account => ({ ticket: root.id, speculative: root.speculative });

function turnOptions(state: State, endpoint: Endpoint, tools: WorkerTool[], settings: Settings): TurnOptions {
  const { ticket } = state;
  return {
    role: 'worker',
    conversation: ticket.id,
    keepsImages: true,
    account: accountOf(state),
    endpoint,
    tools: tools.map(({ definition }) => definition),
    system: systemPrompt(
      ticket.mandate.recipient ? 'assistant' : isGuests(ticket) ? 'guest' : 'worker',
      settings,
      ticket.parent ? subagentSection : {},
    ),
    maxContextTokens: MAX_CONTEXT_TOKENS,
  };
}

/** What a step's Loop takes over from the one before. */
function carryOver({ ticket: { loop, mandate }, inbox }: State, hasNews: boolean): Loop {
  const requests = inbox.filter(({ kind }) => kind === 'request').map(({ id }) => id);
  return {
    answers: [],
    begun: true,
    checkIns: hasNews ? 0 : (loop.checkIns ?? 0) + (loop.checkInAt === undefined ? 0 : 1),
    heard: requests.at(-1) ?? inbox.findLast(({ role }) => hasAuthority(role))?.id ?? loop.heard,
    owed: [...(loop.owed ?? [mandate.trigger]), ...requests].slice(-MAX_OWED),
    rest: loop.rest && { ...loop.rest, unanswered: [...loop.rest.unanswered, ...requests] },
  };
}

async function startToolCalls(context: ToolContext, response: ModelResponse, tools: WorkerTool[]): Promise<void> {
  const { ticket, loop } = context;
  const dispatched = await dispatch(response, tools, context);
  loop.answers = dispatched.map((each) => ({
    toolCall: each.call.id,
    ...('result' in each ? each.result : { text: each.mistake }),
  }));
  const mistakes = dispatched.flatMap((each) => ('mistake' in each ? [each.mistake] : []));
  if (mistakes.length < dispatched.length) return;
  loop.mistakes = (ticket.loop.mistakes ?? 0) + 1;
  if (loop.mistakes < MAX_MISTAKES) return;
  loop.mistakes = 0;
  await close(context, {
    status: 'failed',
    notice: true,
    text: `I gave up: the model misused its tools ${MAX_MISTAKES} times in a row. ${mistakes[0]}`,
  });
}

/** No tool call means "wait" if anything is still to come. Otherwise code asks once for a report, then takes the text. */
async function endTurn(context: ToolContext, { content, cutOff }: ModelResponse): Promise<void> {
  const { tx, ticket, settings, loop } = context;
  const { calls, inbox, subagents } = await readState(tx, ticket.id);
  if (loop.rest?.unanswered.length === 0 && inbox.length === 0) return tx.lifecycle.settle(ticket, loop.rest.status);
  if (calls.length > 0 || inbox.length > 0 || atWork(subagents).length > 0) {
    loop.checkInAt = Date.now() + settings.limits.checkIn * 2 ** (loop.checkIns ?? 0);
    return;
  }
  if (ticket.loop.silent === undefined) {
    loop.silent = excerpt(content.trim(), MAX_REPORT_CHARS);
    return;
  }
  const text = excerpt(content.trim(), MAX_REPORT_CHARS) || ticket.loop.silent;
  // Loose text is no confirmed result, and only that is worth an unprompted message.
  if (text && !cutOff) await close(context, { status: ticket.speculative ? 'dropped' : 'done', text });
  else
    await close(context, {
      status: 'failed',
      notice: true,
      text: `I gave up: the model ${cutOff ? 'ran into its output limit' : 'fell silent'} without reporting a result.`,
    });
}

async function callWorkerModel(
  db: Database<WorkerTables>,
  { endpoint, mcp }: StepDependencies,
  state: State,
): Promise<State> {
  const { id, loop: before } = state.ticket;
  const settings = await db.read.settings.current();
  const offered = isGuests(state.ticket) ? { tools: [], problems: [] } : await mcp.catalogue(settings);
  const tools = toolsFor(state, settings, await db.read.threads.get(state.ticket.thread), offered.tools);
  const turn = await Turn.begin(db, turnOptions(state, endpoint, tools, settings), settings);
  const events = await collectEvents(db.read, state, turn, offered.problems);
  turn.add(...events.entries);
  if (before.afresh) turn.startAfresh();
  const response = await turn.respond();
  log.info(
    { triggers: state.inbox.map((each) => each.id), tools: response.toolCalls.map(({ name }) => name) },
    'The Worker took a step',
  );

  return db.transaction(async (tx) => {
    const ticket = await tx.tickets.get(id);
    // Stopped meanwhile, or another attempt at this step got here first: the response has no effect.
    if (ticket.status !== 'working' || JSON.stringify(ticket.loop) !== JSON.stringify(before)) return readState(tx, id);
    await turn.commit(tx);
    await tx.deliveries.take(id, state.inbox);
    await tx.calls.consume(events.consumed);

    const recallTokens = (turn.limitTokens * RECALL_SHARE) / Math.max(1, response.toolCalls.length);
    const context: ToolContext = { tx, ticket, settings, loop: carryOver(state, events.hasNews), recallTokens };
    await (response.toolCalls.length > 0 ? startToolCalls(context, response, tools) : endTurn(context, response));
    await tx.tickets.update(id, { loop: context.loop });
    return readState(tx, id);
  });
}

/** The Ticket fails if the fault is final. Otherwise it waits with nothing lost, and the person is told once. */
function cope(db: Database<WorkerTables>, id: string, { problem, final, retryAfterMs }: Setback): Promise<StepResult> {
  return db.transaction(async (tx) => {
    const ticket = await tx.tickets.get(id);
    if (hasEnded(ticket.status)) return whatNext(await readState(tx, id));
    if (final) {
      await tx.lifecycle.report(ticket, { status: 'failed', notice: true, text: `I had to give up. ${problem}` });
      return whatNext(await readState(tx, id));
    }
    if (!ticket.loop.outage && !traitsOf((await tx.threads.get(ticket.thread)).channel).open) {
      await tx.tickets.update(id, { loop: { ...ticket.loop, outage: true } });
      await tx.lifecycle.report(ticket, {
        status: 'progress',
        notice: true,
        text: `This work is on hold, and will go on once the model answers. ${problem}`,
      });
    }
    return { next: 'pause', retryAfterMs };
  });
}

function waitForBudget(db: Database<WorkerTables>, id: string): Promise<StepResult> {
  return db.transaction(async (tx) => {
    const state = await readState(tx, id);
    // An owner may have said "continue" since the check.
    const overrun = await tx.usage.overrun(await tx.settings.current(), accountOf(state));
    if (overrun && state.root.status === 'working') await tx.budgetWaits.hold(state.root, overrun);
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
    if (housekeepingIsDue(state)) state = await db.transaction((tx) => keepHouse(tx, id));
    if (modelIsDue(state)) state = await callWorkerModel(db, dependencies, state);
    if (shouldWaitFor(state) !== state.ticket.waitsFor) state = await db.transaction((tx) => updateWait(tx, id));
    return whatNext(state);
  } catch (error) {
    return error instanceof OverBudget ? waitForBudget(db, id) : cope(db, id, assess(error, id));
  }
}
