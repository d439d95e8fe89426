/** Repositories on GitHub, Gitea or Forgejo, and what a Ticket may do there. */
import { z } from 'zod';
import type { Principal } from '../machines/machines.js';
import type { Repos } from '../machines/placement.js';
import type { Settings } from '../settings/settings.js';
import { isGuests, type Ticket } from '../tickets/tickets.js';
import type { Thread } from '../messages/triggers.js';

/** The channel's name, whichever forge is behind it. */
export const FORGE = 'github';

export const NO_CREDENTIAL =
  'Super-agent has no credential for the forge: set GITHUB_TOKEN, or a GitHub App, in .env, then restart.';

const MAX_REPO_CHARS = 201;
const REPO = /^(?!\.+\/)[\w.-]{1,100}\/(?!\.+$)[\w.-]{1,100}$/;

/** Forges ignore the case of a name, and people paste the address. */
export const repoName = z
  .string()
  .trim()
  .toLowerCase()
  .transform((given) => given.replace(/^(https?:\/\/[^/]+\/|git@[^:]+:)|(\.git)?\/?$/g, ''))
  .refine((name) => REPO.test(name), 'expected owner/name, such as acme/shop');

/** A machine's own workspaces go by a folder's name or by an absolute path, so the two kinds never look alike. */
export const repoIn = (workspace: string | null): string | undefined =>
  workspace !== null && REPO.test(workspace) ? workspace : undefined;

export const issueKey = (repo: string, number: number): string => `${repo}#${number}`;

/** Whether the text has the issue's "#12". That of another repository does not count, and neither does "#12ab34". */
export function namesIssue(text: string, repo: string, number: number): boolean {
  return [...text.matchAll(/#(\d+)\b/g)].some(({ 1: digits, index }) => {
    const [named = repo] = /[\w.-]+\/[\w.-]+$/.exec(text.slice(Math.max(0, index - MAX_REPO_CHARS), index)) ?? [];
    return digits === String(number) && named.toLowerCase() === repo;
  });
}

export const branchKey = (repo: string, branch: string): string => `${repo}@${branch}`;
export const sourceOf = (repo: string): string => `${FORGE}/${repo}`;

/** Where on the forge a Thread is. That of a branch has no number. */
export function whereIs({ channel, key }: Thread): { repo: string; number?: number } | undefined {
  const [, repo, number] = /^([^#@]+)(?:#(\d+)$)?/.exec(key) ?? [];
  return channel === FORGE && repo ? { repo, number: number ? Number(number) : undefined } : undefined;
}

/** The name of someone whom only the forge knows. */
export const forgeName = (login: string): string => `@${login}`;

/** The repositories open to work from this Thread. Guests, and those whom only the forge knows, get its own alone. */
export function reposFor({ repos }: Settings, { person, origin }: Principal, thread: Thread): Repos {
  const own = whereIs(thread)?.repo;
  const isTeams = origin !== 'guest' && !person.startsWith('@');
  return { own, open: repos.map(({ name }) => name).filter((name) => isTeams || name === own) };
}

/** The pull request that a Ticket pushes to. */
export interface Pull {
  repo: string;
  number: number;
  title: string;
  url: string;
  branch: string;
  thread: string;
  /** The Ticket opened it. Otherwise it was asked to add to someone else's. */
  own: boolean;
  open: boolean;
  /** The Worker has reported "done", so the Ticket waits for the review. */
  inReview: boolean;
  /** The Ticket's commits on which CI has failed since a person last spoke to it. */
  failed: string[];
  /** The person whom the forge has asked for a review. */
  reviewer?: string;
  /** A result that was not said in chat, since the forge asked its requester for a review. It is said at the merge. */
  untold?: string;
}

/** What code has seen on the forge, as opposed to what anyone wrote there. */
export type Fact =
  { kind: 'closed'; merged: boolean } | { kind: 'pushed' | 'failed'; commit: string } | { kind: 'reopened' | 'other' };

/** A guest's Ticket hears no member, so it could not follow a review. */
export const awaitsReview = (ticket: Ticket): boolean => !!ticket.pull?.own && ticket.pull.open && !isGuests(ticket);

export const isOutOfRepairs = ({ failed }: Pull, { limits }: Settings): boolean => failed.length > limits.ciRepairs;

export function mayPublish({ speculative, mandate }: Ticket, { policies }: Settings): boolean {
  const policy = policies.find(({ name }) => name === mandate.policy);
  return !speculative || (policy?.mode === 'auto' && policy.publish === 'draft');
}

export const branchOf = (ticket: string): string => `super-agent/${ticket.replace('tkt_', '')}`;

/** The content of a file in Git LFS, as its pointer names it. */
export const largeFile = z.object({ oid: z.string().regex(/^[\da-f]{64}$/), size: z.int().nonnegative() });
export type LargeFile = z.infer<typeof largeFile>;

export interface Description {
  title?: string;
  body?: string;
}

export interface InlineRemark {
  path: string;
  line: number;
  text: string;
}

export const MERGE_METHODS = ['merge', 'squash', 'rebase'] as const;

/** What a Worker can ask of the forge. */
export type ForgeAction =
  | { action: 'list' }
  | { action: 'read' | 'diff' | 'follow'; number: number }
  | { action: 'checks'; number?: number; wait?: boolean }
  | { action: 'log'; number?: number; check: string }
  | { action: 'review'; number: number; text: string; requestChanges: boolean; remarks: InlineRemark[] }
  | { action: 'merge'; number: number; method: (typeof MERGE_METHODS)[number] }
  | ({ action: 'publish'; branch: string; base?: string; draft: boolean } & Description);

/** A Job that the server does, so that the forge's credential never leaves it. */
export type ForgeInput = { kind: 'forge'; repo: string } & ForgeAction;
