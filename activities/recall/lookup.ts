import type { Reader } from '../../domain/people/reader.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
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
  | 'files'
  | 'attachments'
  | 'routines';

export interface Lookup {
  tx: Slice<RecallTables>;
  reader: Reader;
  settings: Settings;
}

export async function lookupForWorker(tx: Slice<RecallTables>, settings: Settings, ticket: Ticket): Promise<Lookup> {
  return { tx, settings, reader: await tx.subscriptions.readerOf(ticket) };
}
