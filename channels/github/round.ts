/** What one round of listening to a repository works with, and the notes that it leaves for the next. */
import type { Pull } from '../../domain/forge/pulls.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { ListenerIntake } from '../channel.js';
import { Forge } from './forge.js';
import { Repository } from './repository.js';

/** The CI and the mergeability of a pull request or of the default branch. */
export interface Watched {
  commit: string;
  failing: string[];
  /** When `failing` last grew. */
  since: number;
  /** The failed checks that a Trigger has already reported. */
  told: string[];
  /** Since when some check has been pending, or none has started. */
  pendingSince?: number;
  /** When the pending checks become overdue. They are read again then, even if the forge has sent nothing. */
  overdueAt?: number;
  /**
   * Since when some check has needed a person, and that has not been reported. `toldStuck` lists the checks that have
   * been.
   */
  stuckSince?: number;
  toldStuck?: string[];
  /** The state of the checks as a whole, and since when it has been seen. */
  overall?: { state: 'pending' | 'passed' | 'failed'; since: number };
  conflictSince?: number;
  /** How many times in a row the forge did not know whether the pull request can be merged. */
  unsure?: number;
}

export interface Notes {
  listedAt?: number;
  /** When listening began, by the forge's clock. Nothing older is taken in. */
  began?: number;
  /** The newest change that a poll has seen, by the same clock. */
  seen?: number;
  polledAt?: number;
  /** By the pull request's number, or DEFAULT_BRANCH. */
  watched: Record<string, Watched>;
  dueAt: Record<string, number>;
  /** The newest requests on issues. A mention, a label and an assignment that come together count as one request. */
  asked: { number: number; login: string; at: number; key: string }[];
}

export const DEFAULT_BRANCH = 'default';

export interface Round {
  repo: string;
  settings: Settings;
  intake: ListenerIntake;
  notes: Notes;
  followed: Pull[];
  /** Absent without a credential. */
  forge?: Forge;
  /** The repository's API. Absent without a credential, and if settings do not list it. */
  listed?: Repository;
}
