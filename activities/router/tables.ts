import type { TurnTables } from '../conversation/turn.js';
import type { RecallTables } from '../recall/lookup.js';

/** The Router's slice of the store. It has no `calls`, so it cannot run a command. */
export type RouterTables =
  | RecallTables
  | 'deliveries'
  | 'inbox'
  | 'lifecycle'
  | 'stops'
  | 'machines'
  | 'outbox'
  | 'drafts'
  | 'budgetWaits'
  | TurnTables;
