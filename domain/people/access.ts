import type { Thread } from '../messages/triggers.js';

/** For whom something is looked up. */
export interface Reader {
  /** Whose private conversations and memories are open to it. */
  people: string[];
  /** Its own Threads, which it may read whoever they belong to. */
  threads: string[];
  /** A guest's Ticket reads its own Threads, guests' words included, and nothing else. */
  guest: boolean;
  /** Guests' words are not withheld from it. That is only for Tickets with no rights that a guest could misuse. */
  readsGuests?: boolean;
}

/** A member who looks for themselves: the team's Threads and their own chat. */
export const personAsReader = (name: string): Reader => ({ people: [name], threads: [], guest: false });

export function mayReadThread({ people, threads, guest }: Reader, { id, chat }: Pick<Thread, 'id' | 'chat'>): boolean {
  return threads.includes(id) || (!guest && (chat === null || people.includes(chat)));
}
