import { mayReadThread, type Reader } from '../../domain/people/access.js';
import { isGuests, type Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';

export type RecallTables =
  | 'settings'
  | 'threads'
  | 'triggers'
  | 'messages'
  | 'search'
  | 'memories'
  | 'tickets'
  | 'subscriptions'
  | 'jobs'
  | 'images'
  | 'routines';

export interface Lookup {
  tx: Slice<RecallTables>;
  reader: Reader;
}

export async function readerFor(tx: Slice<RecallTables>, ticket: Ticket): Promise<Reader> {
  const { id, parent, mandate } = ticket;
  const threads = (await tx.subscriptions.of(parent ?? id)).map(({ thread }) => thread);
  const readsGuests = isGuests(ticket);
  // What an assistant's Ticket finds can reach nobody but its person.
  if (mandate.recipient) return { people: [mandate.recipient], threads, guest: false, readsGuests };
  return { people: mandate.origin === 'requested' ? [ticket.author] : [], threads, guest: readsGuests, readsGuests };
}

export async function mayRead({ tx, reader }: Lookup, threadId: string): Promise<boolean> {
  const thread = await tx.threads.find(threadId);
  return thread !== undefined && mayReadThread(reader, thread);
}
