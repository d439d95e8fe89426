import { ApplicationFailure } from '@temporalio/activity';
import type { Database } from '../store/database.js';
import type { Attempts } from '../store/messages/outbox.js';

/** The longest that any channel waits for the answer to a request. */
export const REQUEST_LIFE_MS = 30_000;
export const LOOK_AGAIN_MS = 5000;

/**
 * One attempt at sending a message. Looking for the message in the channel does not rule out a duplicate, since an
 * earlier attempt's request may still be on its way, whether its process has died or Temporal has only lost sight of
 * it.
 */
export function sendAttempt(db: Database<'outbox'>, id: string) {
  let seen: Attempts | undefined;
  let claimed = false;
  return {
    begin: async (): Promise<boolean> => (seen = await db.read.outbox.attempts(id)).attempted,

    claim: async (): Promise<void> => {
      if (!seen) throw new Error('A channel must begin an attempt before it claims it.');
      const { underWay, requests } = seen;
      if (underWay || !(await db.transaction((tx) => tx.outbox.claim(id, requests, REQUEST_LIFE_MS)))) {
        throw ApplicationFailure.create({
          type: 'under-way',
          message: `An earlier attempt at ${id} may yet arrive, so it is not sent again for now.`,
          nextRetryDelay: LOOK_AGAIN_MS,
        });
      }
      seen.requests++;
      claimed = true;
    },

    /** Says that the channel has turned the request down, so that the next attempt need not wait for it. */
    async release(): Promise<void> {
      if (claimed) await db.transaction((tx) => tx.outbox.release(id, seen!.requests));
    },
  };
}
