import { Mutex } from 'async-mutex';

const mutexes = new Map<string, Mutex>();

/**
 * Runs `work` under the mutex of one subject, such as a Ticket or a copy of a repository. So neither a stop nor a
 * clean-up can happen in the middle of a call.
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
