import type { Channel } from '../channels/channel.js';
import { recordUnreadable } from '../channels/common/unreadable.js';
import { messageOf, Refusal, Unavailable } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';
import { createIntake } from '../intake/index.js';
import { createListenerIntake } from '../intake/spaces/switchboard.js';
import type { IntakeTables } from '../intake/tables.js';
import { log } from '../runtime/log.js';
import type { Database, Spaces } from '../store/database.js';
import { StoreUnavailable } from '../store/sql.js';

type Db = Database<IntakeTables>;

const MAX_ARRIVALS = 200;
const RETRY_MS = { away: 5000, other: 60_000 };

/** Keeps what has arrived for a channel that is not set up, and counts it as tried so that it waits for a restart. */
async function setAside(db: Db, source: string): Promise<void> {
  const arrivals = await db.transaction(async (tx) => {
    await tx.sources.save(source, await tx.sources.notes(source), false);
    const waiting = await tx.sources.arrivals(source, MAX_ARRIVALS);
    for (const { position } of waiting) await tx.sources.countFailure(position);
    return waiting;
  });
  const problem = 'Messages wait here, but this channel is not set up. Set its variables for every part, and restart.';
  await createIntake(db).setHealth(source, arrivals.length > 0 ? problem : null);
}

/** Takes in a source's arrivals and polls it, once. A failure is noted for `status`, and is tried again. */
export async function listen(db: Db, spaces: Spaces, channels: Channel[], source: string): Promise<number | null> {
  const channel = channels.find(({ name }) => source.startsWith(`${name}/`));
  const intake = createListenerIntake(spaces, db.space);
  if (!channel?.listening) return setAside(db, source).then(() => null);
  const { listening } = channel;
  const listed = listening.sources(await intake.settings()).includes(source);
  const listener = await listening.open(source, await db.read.sources.notes(source), intake);
  let problem: string | null = null;
  let retryMs = Infinity;

  function note(error: unknown): void {
    if (error instanceof StoreUnavailable) throw error;
    if (!(error instanceof Refusal || error instanceof Unavailable))
      log.error({ err: error, source }, 'Could not listen');
    problem = oneLine(messageOf(error), 500);
    retryMs = Math.min(
      retryMs,
      error instanceof Unavailable ? Math.max(RETRY_MS.away, error.retryAfterMs ?? 0) : RETRY_MS.other,
    );
  }

  const take = (position: number, data: unknown) =>
    listener.take(data).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      return recordUnreadable(intake, channel.name, `${source}/unreadable/${position}`, `${source}: ${error.message}`);
    });

  const arrivals = await db.read.sources.arrivals(source, MAX_ARRIVALS);
  let taken = 0;
  for (const { position, data } of arrivals) {
    const isOver = await take(position, data).then(
      () => true,
      (error: unknown) => {
        note(error);
        return false;
      },
    );
    if (isOver) taken++;
    await db.transaction(async (tx) => {
      await (isOver ? tx.sources.remove(position) : tx.sources.countFailure(position));
      await tx.sources.save(source, listener.notes, listed);
    });
  }
  const nextPollMs = (await listener.poll().catch(note)) ?? Infinity;

  // This needs no write lock, because it is one statement and each source has only one round at a time.
  await db.read.sources.save(source, listener.notes, listed);
  await intake.setHealth(source, problem);
  const waitMs = arrivals.length === MAX_ARRIVALS && taken > 0 ? 1 : Math.min(nextPollMs, retryMs);
  return waitMs === Infinity ? null : waitMs;
}
