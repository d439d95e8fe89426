import { Forge } from '../../channels/github/forge.js';
import { Repository } from '../../channels/github/repository.js';
import type { ForgeAction } from '../../domain/forge/actions.js';
import type { Settings } from '../../domain/settings/settings.js';
import { openPullsOf, type Ticket } from '../../domain/tickets/tickets.js';
import type { Database } from '../../store/database.js';

export type ForgeTables =
  | 'settings'
  | 'tickets'
  | 'threads'
  | 'triggers'
  | 'inbox'
  | 'pulls'
  | 'placing'
  | 'sources'
  | 'approvals'
  | 'merges'
  | 'waiting'
  | 'jobs'
  | 'receipts'
  | 'calls';

/** One Job on the forge, with its dependencies. */
export interface ForgeJob {
  db: Database<ForgeTables>;
  forge: Forge;
  repository: Repository;
  settings: Settings;
  id: string;
  /** The Ticket that the Job belongs to. For a subagent's Job this is the parent. */
  ticket: Ticket;
  /** An earlier attempt may have done part of the Job. */
  again: boolean;
}

export type ActionOf<Action extends ForgeAction['action']> = Extract<ForgeAction, { action: Action }>;

/** Whether this is an open pull request that the Ticket pushes to. */
export const isHeld = ({ repository, ticket }: ForgeJob, number?: number): boolean =>
  openPullsOf(ticket).some((pull) => pull.repo === repository.name && pull.number === number);
