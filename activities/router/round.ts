import type { Channel } from '../../channels/channel.js';
import { inContext, type Lane, TEAM } from '../../domain/messages/contexts.js';
import { laneOf, ROUTER } from '../../domain/messages/triggers.js';
import { accountOfChat } from '../../domain/models/budgets.js';
import type { Entry, ModelResponse } from '../../domain/models/transcript.js';
import { readerOfAudience } from '../../domain/people/access.js';
import { activePolicies } from '../../domain/settings/policies.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { RoundResult } from '../../domain/workflows.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import type { Digest } from '../../store/tickets/inbox.js';
import { listEtiquette, listPolicies, systemPrompt } from '../conversation/prompts.js';
import { dispatch, type Tool, toolEntries } from '../conversation/tools.js';
import { Turn, type TurnOptions } from '../conversation/turn.js';
import { isFinal, ModelError } from '../model/errors.js';
import { recall, type RecallContext } from '../recall/index.js';
import { DIGEST_EVENTS, nextBatch, overviewCards, takeBatch } from './batch.js';
import type { BatchItem, DecisionContext } from './decision-context.js';
import { ROUTE_WITHOUT_PASS, routeTool } from './decisions.js';
import { handleFailedRound, settleAllByCode, settleItem } from './fallbacks.js';
import { tooLong } from './length.js';
import { forPeer } from './peer-prompt.js';
import type { RoundLookup, RouterTables } from './tables.js';

export const MAX_CONTEXT_TOKENS = 40_000;
/** A batch is chosen among this many of the deliveries that wait. */
const MAX_CONSIDERED = 100;
const MAX_LOOKUPS = 4;
/** The share of the context that the answers to one response's look-ups may take. */
const LOOKUP_SHARE = 0.15;

const TOOLS: Tool<DecisionContext & RecallContext, string>[] = [routeTool, recall];

export interface RouterDependencies {
  endpoint: Endpoint;
  channels: Channel[];
}

export function routerOptions({ endpoint, channels }: RouterDependencies, settings: Settings, lane: Lane): TurnOptions {
  const sections = { Policies: listPolicies(activePolicies(settings)), Channels: listEtiquette(channels, settings) };
  const mayPass = lane.name === ROUTER && lane.context === TEAM;
  const system = systemPrompt('router', settings, sections, [
    lane.name === ROUTER ? 'Candidates' : 'Reports',
    ...(mayPass ? [] : ['Passing']),
    ...(lane.context === TEAM ? ["A person's chat"] : []),
  ]);
  return {
    role: 'router',
    conversation: inContext(lane.name, lane.context),
    account: { speculative: false },
    endpoint,
    system,
    tools: [mayPass ? routeTool.definition : ROUTE_WITHOUT_PASS, recall.definition],
    maxContextTokens: MAX_CONTEXT_TOKENS,
  };
}

const onlyLooksUp = ({ toolCalls }: ModelResponse) =>
  toolCalls.length > 0 && toolCalls.every(({ name }) => name === 'recall');

/** Decides on a batch. This is normally one model call, then one transaction that stores its response and effects. */
export async function decideOn(
  db: Database<RouterTables>,
  turn: Turn,
  { settings, reader }: RoundLookup,
  batch: Delivery[],
  digest?: Digest,
): Promise<void> {
  let response = await turn.respond();
  const lookup = () => ({
    reader,
    settings,
    recallTokens: (turn.limitTokens * LOOKUP_SHARE) / response.toolCalls.length,
  });
  const asked = new Set<string>();
  while (asked.size < MAX_LOOKUPS && onlyLooksUp(response)) {
    // A small model can ask the same thing for ever.
    const question = response.toolCalls.map((call) => call.arguments).join();
    if (asked.has(question)) break;
    asked.add(question);
    turn.add(...toolEntries(await dispatch(response, [recall], { tx: db.read, ...lookup() })));
    response = await turn.respond();
  }

  const complaint = tooLong(response, batch);
  if (complaint) {
    turn.add(...response.toolCalls.map(({ id }): Entry => ({ role: 'tool', toolCall: id, content: complaint })));
    response = await turn.respond();
  }

  await db.transaction(async (tx) => {
    // A "stop" may have withdrawn a request while the model was thinking.
    const open = await tx.deliveries.stillPending(laneOf(batch[0]!), batch);
    const items = new Map<string, BatchItem>(open.map((trigger) => [trigger.id, { trigger, done: [], refused: [] }]));
    turn.add(...toolEntries(await dispatch(response, TOOLS, { tx, items, ...lookup() })));
    await turn.commit(tx);
    if (digest) await tx.inbox.markDigested(batch[0]!.chat, digest.upTo);
    await tx.measures.observe(['batch_size', [laneOf(batch[0]!)], batch.length]);
    for (const each of items.values()) await settleItem(tx, each);
  });
  log.info({ triggers: batch.map(({ id }) => id) }, 'The Router decided on a batch');
}

/** The round's message to the model, and the deliveries that fitted into it. */
async function compose(lookup: RoundLookup, turn: Turn, deliveries: Delivery[], digest: Digest) {
  const { batch, cards } = await takeBatch(lookup, deliveries, turn.limitTokens);
  const entry: Entry = { role: 'user', cards: [...(await overviewCards(lookup, turn, batch, digest)), ...cards] };
  return { batch, entry, quotesTeam: cards.some((card) => 'lastAskedIn' in card) };
}

/** One round on a context's requests and reports. */
export async function route(
  db: Database<RouterTables>,
  dependencies: RouterDependencies,
  context: string,
  { chatOnly = false } = {},
): Promise<RoundResult> {
  const lane = { name: ROUTER, context } as const;
  const pending = await db.read.deliveries.pending(ROUTER, MAX_CONSIDERED, context);
  if (pending.length === 0) return { next: 'wait' };

  // Super-agent's own notices need no wording, and the Router may not read what a guest's Ticket wrote.
  const notForModel = pending.filter(({ report, role }) => report?.notice || role === 'guest');
  if (notForModel.length > 0) return settleAllByCode(db, notForModel, 'this kind of report needs no Router');

  let batch = nextBatch(pending);
  let quotesTeam = false;
  try {
    const settings = await db.read.settings.current();
    const options = {
      ...routerOptions(dependencies, settings, lane),
      ...forPeer(settings, batch[0]!.chat),
      account: accountOfChat(batch[0]!.chat),
    };
    const turn = await Turn.begin(db, options, settings);
    const lookup = { tx: db.read, settings, reader: readerOfAudience(batch), seen: turn.cards(), chatOnly };
    const digest = await db.read.inbox.digest(batch[0]!.chat, DIGEST_EVENTS);
    const brief = await compose(lookup, turn, batch, digest);
    // A compaction is about to remove the earlier cards, so this round must stand alone.
    const round = turn.hasRoomFor(brief.entry) ? brief : await compose({ ...lookup, seen: [] }, turn, batch, digest);
    batch = round.batch;
    quotesTeam = round.quotesTeam;
    turn.add(round.entry);
    await decideOn(db, turn, lookup, batch, digest);
  } catch (error) {
    // What the provider refuses may be a team's message that was shown only as a hint.
    if (quotesTeam && error instanceof ModelError && isFinal(error))
      return route(db, dependencies, context, { chatOnly: true });
    return handleFailedRound(db, lane, batch, error);
  }
  return (await db.read.deliveries.pending(ROUTER, 1, context)).length > 0 ? { next: 'round' } : { next: 'wait' };
}
