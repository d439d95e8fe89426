import { Context } from '@temporalio/activity';
import type { Settings } from '../../domain/settings.js';
import { excerpt } from '../../domain/text.js';
import { hasEnded, MAX_REPORT_CHARS } from '../../domain/tickets.js';
import type { ModelResponse } from '../../domain/transcript.js';
import type { StepResult } from '../../domain/workflows.js';
import type { Database } from '../../store/database.js';
import { renderPrompt } from '../conversation/prompts.js';
import { assess, type Setback } from '../conversation/setbacks.js';
import { dispatch } from '../conversation/tools.js';
import { type Speaker, Turn } from '../conversation/turn.js';
import type { Endpoint } from '../model/client.js';
import { collectEvents } from './events.js';
import { keepHouse } from './housekeeping.js';
import { housekeepingIsDue, modelIsDue, readState, type State, whatNext, type WorkerTables } from './state.js';
import { close, type Desk, workerTools } from './tools.js';

const MAX_CONTEXT_TOKENS = 200_000;
/** New events may fill about a third of the context, at three characters a token. */
const EVENT_CHARS_PER_LIMIT_TOKEN = 1;
const MAX_MISTAKES = 3;

function speaker(conversation: string, endpoint: Endpoint, { name }: Settings): Speaker {
  const tools = workerTools.map(({ definition }) => definition);
  return {
    conversation,
    endpoint,
    tools,
    system: renderPrompt('worker', { name }),
    maxContextTokens: MAX_CONTEXT_TOKENS,
  };
}

async function startToolCalls(desk: Desk, response: ModelResponse): Promise<void> {
  const { ticket, loop } = desk;
  const dispatched = await dispatch(response, workerTools, desk);
  loop.answers = dispatched.map((each) => ({
    toolCall: each.call.id,
    ...('result' in each ? each.result : { text: each.mistake }),
  }));
  const mistakes = dispatched.flatMap((each) => ('mistake' in each ? [each.mistake] : []));
  if (mistakes.length < dispatched.length) return;
  loop.mistakes = (ticket.loop.mistakes ?? 0) + 1;
  if (loop.mistakes < MAX_MISTAKES) return;
  loop.mistakes = 0;
  await close(desk, {
    status: 'failed',
    notice: true,
    text: `I gave up: the model misused its tools ${MAX_MISTAKES} times in a row. ${mistakes[0]}`,
  });
}

/** No tool call means "wait" if anything is still to come. Otherwise code asks once for a report, then takes the text. */
async function endTurn(desk: Desk, { content, cutOff }: ModelResponse): Promise<void> {
  const { tx, ticket, settings, loop } = desk;
  const { calls, inbox } = await readState(tx, ticket.id);
  if (calls.length > 0 || inbox.length > 0) {
    loop.checkInAt = Date.now() + settings.limits.checkIn * 2 ** (loop.checkIns ?? 0);
    return;
  }
  if (ticket.loop.silent === undefined) {
    loop.silent = excerpt(content.trim(), MAX_REPORT_CHARS);
    return;
  }
  const text = excerpt(content.trim(), MAX_REPORT_CHARS) || ticket.loop.silent;
  if (text && !cutOff) await close(desk, { status: 'done', text });
  else
    await close(desk, {
      status: 'failed',
      notice: true,
      text: `I gave up: the model ${cutOff ? 'ran into its output limit' : 'fell silent'} without reporting a result.`,
    });
}

async function callWorkerModel(db: Database<WorkerTables>, endpoint: Endpoint, state: State): Promise<State> {
  const { id, loop: before } = state.ticket;
  const settings = await db.read.settings.current();
  const turn = await Turn.begin(db, speaker(id, endpoint, settings), settings);
  const events = await collectEvents(db.read, state, turn.isFirst, turn.limitTokens * EVENT_CHARS_PER_LIMIT_TOKEN);
  turn.add(...events.entries);
  const response = await turn.respond(Context.current().cancellationSignal);

  return db.transaction(async (tx) => {
    const ticket = await tx.tickets.get(id);
    // Stopped meanwhile, or another attempt at this step got here first: the response has no effect.
    if (ticket.status !== 'working' || JSON.stringify(ticket.loop) !== JSON.stringify(before)) return readState(tx, id);
    await turn.commit(tx);
    await tx.deliveries.remove(
      id,
      state.inbox.map((trigger) => trigger.id),
    );
    await tx.calls.consume(events.consumed);

    const checkedIn = before.checkInAt === undefined ? 0 : 1;
    const checkIns = events.hasNews ? 0 : (before.checkIns ?? 0) + checkedIn;
    const heard = state.inbox.findLast(({ kind }) => kind === 'request')?.id ?? before.heard;
    const desk: Desk = { tx, ticket, settings, loop: { answers: [], checkIns, heard } };
    await (response.toolCalls.length > 0 ? startToolCalls(desk, response) : endTurn(desk, response));
    await tx.tickets.update(id, { loop: desk.loop });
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
    if (!ticket.loop.outage) {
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

/** Does whatever is due on a Ticket, with at most one model call, and tells its workflow what to do next. */
export async function step(db: Database<WorkerTables>, endpoint: Endpoint, id: string): Promise<StepResult> {
  try {
    let state = await readState(db.read, id);
    if (housekeepingIsDue(state)) state = await db.transaction((tx) => keepHouse(tx, id));
    if (modelIsDue(state)) state = await callWorkerModel(db, endpoint, state);
    return whatNext(state);
  } catch (error) {
    return cope(db, id, assess(error, id));
  }
}
