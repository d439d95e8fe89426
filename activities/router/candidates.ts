/** One round on what was overheard. It starts from an empty context, so chatter never fills the Router's transcript. */
import { recipientOf } from '../../domain/messages/channels.js';
import { CANDIDATES } from '../../domain/messages/triggers.js';
import { readerOfAudience } from '../../domain/people/access.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import { activePolicies } from '../../domain/settings/policies.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { RoundResult } from '../../domain/workflows.js';
import type { Database, Slice } from '../../store/database.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import { Turn } from '../conversation/turn.js';
import { nextBatch, overviewCards, takeBatch } from './batch.js';
import { handleFailedRound, settleAllByCode } from './fallbacks.js';
import { judgeGuests, judgeOptions } from './guests.js';
import { decideOn, type RouterDependencies, routerOptions } from './round.js';
import type { RouterTables } from './tables.js';

const MAX_DUE = 500;
const STALE_MS = 86_400_000;

/** The reason why no model needs to judge these candidates, or undefined if one does. */
async function whyNotWorthJudging(
  read: Slice<RouterTables>,
  settings: Settings,
  guests: boolean,
  recipient?: string,
): Promise<string | undefined> {
  if (activePolicies(settings, { guests, recipient }).length > 0) return undefined;
  if (guests) return 'no policy listens to guests';
  return (await read.tickets.countOpen(EVERYTHING)) === 0 ? 'no policy is on, and no Ticket is open' : undefined;
}

export async function judgeCandidates(
  db: Database<RouterTables>,
  dependencies: RouterDependencies,
  context: string,
): Promise<RoundResult> {
  const lane = { name: CANDIDATES, context } as const;
  const settings = await db.read.settings.current();
  const { due, waitMs } = await db.read.deliveries.quietCandidates(context, settings.candidates, MAX_DUE);
  if (due.length === 0) return { next: 'wait', waitMs };

  const stale = due.filter(({ at }) => Date.now() - at.getTime() > STALE_MS);
  if (stale.length > 0) return settleAllByCode(db, stale, 'it could not be judged within a day');
  const guests = due[0]?.role === 'guest';
  const recipient = recipientOf(due[0]!);
  const alike = due.filter((each) => (each.role === 'guest') === guests && recipientOf(each) === recipient);
  const why = await whyNotWorthJudging(db.read, settings, guests, recipient);
  if (why) return settleAllByCode(db, alike, why);

  let batch: Delivery[] = nextBatch(alike);
  try {
    const options = guests
      ? judgeOptions(dependencies.endpoint, settings, context, recipient)
      : {
          ...routerOptions(dependencies, settings, lane),

          account: { speculative: true },
          startsEmpty: true,
        };
    const turn = await Turn.begin(db, options, settings);
    const lookup = { tx: db.read, settings, reader: readerOfAudience(batch), seen: [] };
    const taken = await takeBatch(lookup, batch, turn.limitTokens, { guests });
    batch = taken.batch;
    turn.add({ role: 'user', cards: [...(guests ? [] : await overviewCards(lookup, turn, batch)), ...taken.cards] });
    await (guests ? judgeGuests(db, turn, batch) : decideOn(db, turn, lookup, batch));
    return { next: 'round' };
  } catch (error) {
    return handleFailedRound(db, lane, batch, error);
  }
}
