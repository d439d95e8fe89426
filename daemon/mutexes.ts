import { Mutex } from 'async-mutex';

const mutexes = new Map<string, Mutex>();

/**
 * All that is done for one Ticket, or to one copy of a repository, takes turns. So neither a stop nor a clean-up can
 * slip into the middle of a call.
 */
export async function withMutex<T>(subject: string, work: () => Promise<T>): Promise<T> {
  const mutex = mutexes.get(subject) ?? new Mutex();
  mutexes.set(subject, mutex);
  try {
    return await mutex.runExclusive(work);
  } finally {
    if (!mutex.isLocked()) mutexes.delete(subject);
  }
}
