import { Forge } from '../../channels/github/forge.js';
import { Repository } from '../../channels/github/repository.js';
import type { ForgeAction } from '../../domain/forge/actions.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Database } from '../../store/database.js';

export type ForgeTables = 'settings' | 'tickets' | 'threads' | 'triggers' | 'inbox' | 'pulls' | 'sources' | 'approvals';

/** One Job on the forge, with all that it takes to do it. */
export interface ForgeJob {
  db: Database<ForgeTables>;
  forge: Forge;
  repository: Repository;
  settings: Settings;
  id: string;
  /** The Ticket whose Job it is or, for a subagent's, its parent. */
  ticket: Ticket;
  /** An earlier attempt may have done some of it. */
  again: boolean;
}

export type Asked<Action extends ForgeAction['action']> = Extract<ForgeAction, { action: Action }>;
