import { Context } from '@temporalio/activity';
import { channels } from '../../channels/index.js';
import type { Settings } from '../../domain/settings.js';
import { excerpt } from '../../domain/text.js';
import type { Entry, ModelResponse } from '../../domain/transcript.js';
import { ROUTER } from '../../domain/triggers.js';
import type { RoundResult } from '../../domain/workflows.js';
import type { Database } from '../../store/database.js';
import type { Delivery } from '../../store/deliveries.js';
import { renderPrompt } from '../conversation/prompts.js';
import { assess } from '../conversation/setbacks.js';
import { dispatch, type Dispatched, type Tool } from '../conversation/tools.js';
import { type Speaker, Turn } from '../conversation/turn.js';
import type { Endpoint } from '../model/client.js';
import { recall } from '../recall.js';
import { assembleBatch, MAX_BATCH } from './batch.js';
import { type Case, type Docket, routeTool } from './decisions.js';
import { closeCase, copeWithout, settleByCode } from './fallbacks.js';
import type { RouterTables } from './tables.js';

const MAX_CONTEXT_TOKENS = 40_000;
const BATCH_SHARE = 0.3;
const MAX_LOOKUPS = 4;
const LOOKUP_CHARS = 20_000;

const TOOLS: Tool<Docket, string>[] = [routeTool, recall];

function speaker(endpoint: Endpoint, { name, policies }: Settings): Speaker {
  const system = renderPrompt('router', {
    name,
    etiquette: channels.map((channel) => `- ${channel.name}: ${channel.etiquette}`).join('\n'),
    policies: policies.map((policy) => `- ${policy.name}: ${policy.prompt}`).join('\n') || 'There are none.',
  });
  return {
    conversation: ROUTER,
    endpoint,
    system,
    tools: TOOLS.map(({ definition }) => definition),
    maxContextTokens: MAX_CONTEXT_TOKENS,
  };
}

function toolEntries(dispatched: Dispatched<string>[]): Entry[] {
  return dispatched.map((each) => ({
    role: 'tool',
    toolCall: each.call.id,
    content: excerpt('result' in each ? each.result : each.mistake, LOOKUP_CHARS / dispatched.length),
  }));
}

const onlyLooksUp = ({ toolCalls }: ModelResponse) =>
  toolCalls.length > 0 && toolCalls.every(({ name }) => name === 'recall');

async function decideOn(db: Database<RouterTables>, turn: Turn, settings: Settings, batch: Delivery[]): Promise<void> {
  const signal = Context.current().cancellationSignal;
  let response = await turn.respond(signal);
  const asked = new Set<string>();
  while (asked.size < MAX_LOOKUPS && onlyLooksUp(response)) {
    // A small model can ask the same thing for ever.
    const question = response.toolCalls.map((call) => call.arguments).join();
    if (asked.has(question)) break;
    asked.add(question);
    turn.add(...toolEntries(await dispatch(response, [recall], { tx: db.read })));
    response = await turn.respond(signal);
  }

  await db.transaction(async (tx) => {
    // A "stop" may have withdrawn a request while the model was thinking.
    const pending = await tx.deliveries.stillPending(
      ROUTER,
      batch.map(({ id }) => id),
    );
    const open = batch.filter(({ id }) => pending.has(id));
    const cases = new Map<string, Case>(open.map((trigger) => [trigger.id, { trigger, done: [], refused: [] }]));
    turn.add(...toolEntries(await dispatch(response, TOOLS, { tx, settings, cases })));
    await turn.commit(tx);
    for (const { id, omissions } of open) await closeCase(tx, cases.get(id)!, omissions);
  });
}

/** One round: a batch, normally one model call, and one transaction that holds the response with all its effects. */
export async function route(db: Database<RouterTables>, endpoint: Endpoint): Promise<RoundResult> {
  const pending = await db.read.deliveries.pending(ROUTER, MAX_BATCH);
  if (pending.length === 0) return { next: 'wait' };

  const notices = pending.filter(({ report }) => report?.notice);
  if (notices.length > 0) {
    await db.transaction(async (tx) => {
      for (const notice of notices) await settleByCode(tx, notice, 'it is a notice from Super-agent itself');
    });
    return { next: 'round' };
  }

  let batch = pending.slice(0, 1);
  try {
    const settings = await db.read.settings.current();
    const turn = await Turn.begin(db, speaker(endpoint, settings), settings);
    const assembled = await assembleBatch(db.read, pending, turn.limitTokens * BATCH_SHARE);
    batch = assembled.batch;
    turn.add({ role: 'user', cards: assembled.cards });
    await decideOn(db, turn, settings, batch);
  } catch (error) {
    // Retrying a suspect on the spot would keep newer messages waiting.
    const setback = assess(error, ROUTER, { retry: batch.every(({ failures }) => failures === 0) });
    return db.transaction((tx) => copeWithout(tx, batch, setback));
  }
  return { next: (await db.read.deliveries.pending(ROUTER, 1)).length > 0 ? 'round' : 'wait' };
}
