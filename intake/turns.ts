import { Semaphore } from 'async-mutex';

/** As many as share one commit, so that a lone author's flood is taken in as fast as without a limit. */
const MAX_QUEUED_PER_AUTHOR = 16;

const queues = new Map<string, Semaphore>();

/**
 * Transactions run in the order in which they are asked for. So when an author writes faster than the database takes
 * it in, their further messages wait here, and not ahead of everyone else's.
 */
export async function inAuthorsTurn<T>(author: string, store: () => Promise<T>): Promise<T> {
  const queue = queues.get(author) ?? new Semaphore(MAX_QUEUED_PER_AUTHOR);
  queues.set(author, queue);
  try {
    return await queue.runExclusive(store);
  } finally {
    if (queue.getValue() === MAX_QUEUED_PER_AUTHOR) queues.delete(author);
  }
}
