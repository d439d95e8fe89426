import type { Card } from '../../domain/models/transcript.js';
import type { Slice } from '../../store/database.js';
import type { TurnTables } from '../conversation/turn.js';
import type { Lookup, RecallTables } from '../recall/lookup.js';

/** The Router's slice of the store. It has no `calls`, so it cannot run a command. */
export type RouterTables =
  | RecallTables
  | 'deliveries'
  | 'inbox'
  | 'lifecycle'
  | 'stops'
  | 'sameWork'
  | 'sharing'
  | 'handovers'
  | 'machines'
  | 'branches'
  | 'outbox'
  | 'drafts'
  | 'waiting'
  | 'budgetWaits'
  | TurnTables;

/** What a round reads with. Its reader is the batch's audience. */
export interface RoundLookup extends Lookup {
  tx: Slice<RouterTables>;
  /** The cards that are in the model's context already, and so need not be sent again. */
  seen: Card[];
  /** Leaves out the team's Thread in which a chat's person last asked. */
  chatOnly?: boolean;
}
