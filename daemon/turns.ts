import { Mutex } from 'async-mutex';

const turns = new Map<string, Mutex>();

/** All that is done for one Ticket takes turns, so neither a stop nor a clean-up can slip into the middle of a call. */
export async function inTurn<T>(ticket: string, work: () => Promise<T>): Promise<T> {
  const mutex = turns.get(ticket) ?? new Mutex();
  turns.set(ticket, mutex);
  try {
    return await mutex.runExclusive(work);
  } finally {
    if (!mutex.isLocked()) turns.delete(ticket);
  }
}
