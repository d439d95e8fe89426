/** What one round on a repository leaves for the next, and what it works with. */
import type { Pull } from '../../domain/forge.js';
import type { Settings } from '../../domain/settings.js';
import type { Intake } from '../channel.js';
import { Forge } from './forge.js';
import { Repository } from './repository.js';

/** The CI and the mergeability of a pull request or of the default branch. */
export interface Watched {
  commit: string;
  failing: string[];
  /** When `failing` last grew. */
  since: number;
  /** The failures that a Trigger has told of. */
  told: string[];
  conflictSince?: number;
  /** Looks in a row at which the forge did not know whether it can be merged. */
  unsure?: number;
}

export interface Notes {
  listedAt?: number;
  /** By the forge's clock: nothing older is taken in, and nothing newer than `seen` has been. */
  began?: number;
  seen?: number;
  polledAt?: number;
  /** By the pull request's number, or DEFAULT_BRANCH. */
  watched: Record<string, Watched>;
  dueAt: Record<string, number>;
  /** The newest times that someone handed an issue over. One person may do so in three ways at once. */
  asked: { number: number; login: string; at: number; key: string }[];
}

export const DEFAULT_BRANCH = 'default';

export interface Round {
  repo: string;
  settings: Settings;
  intake: Intake;
  notes: Notes;
  followed: Pull[];
  /** Absent without a credential. */
  forge?: Forge;
  /** Also absent if settings do not list the repository. */
  listed?: Repository;
}
