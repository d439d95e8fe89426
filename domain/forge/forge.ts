/** Repositories on GitHub, Gitea or Forgejo, and what a Ticket may do there. */
import { z } from 'zod';
import type { Principal } from '../machines/machines.js';
import type { Repos } from '../machines/placement.js';
import type { Thread } from '../messages/triggers.js';
import { isAmong, workspacesOpenTo } from '../peers/grants.js';
import type { Settings } from '../settings/settings.js';
import { isGuestTicket, openPullsOf, type Ticket } from '../tickets/tickets.js';
import type { Pull } from './pulls.js';

/** The channel's name, whichever forge is behind it. */
export const FORGE = 'github';

export type ForgeProduct = 'GitHub' | 'Gitea' | 'Forgejo';

/** What the API's address shows. Forgejo has Gitea's API, and only its server can say that it is Forgejo. */
export const productAt = (apiUrl = ''): ForgeProduct => (/\/api\/v1\/*$/.test(apiUrl) ? 'Gitea' : 'GitHub');

export const NO_CREDENTIAL =
  'Super-agent has no credential for the forge: set GITHUB_TOKEN, or a GitHub App, in .env, then restart.';

/** A call may have been open since before its repository was moved. */
export const movedAway = (repo: string): string =>
  `${repo} now belongs to another space, so it is no longer open to you.`;

const MAX_REPO_CHARS = 201;
export const issueKey = (repo: string, number: number): string => `${repo}#${number}`;

/** Whether the text refers to the issue, as in "#12". Another repository's "#12" does not count, nor does "#12ab34". */
export function namesIssue(text: string, repo: string, number: number): boolean {
  return [...text.matchAll(/#(\d+)\b/g)].some(({ 1: digits, index }) => {
    const [named = repo] = /[\w.-]+\/[\w.-]+$/.exec(text.slice(Math.max(0, index - MAX_REPO_CHARS), index)) ?? [];
    return digits === String(number) && named.toLowerCase() === repo;
  });
}

export const branchKey = (repo: string, branch: string): string => `${repo}@${branch}`;
export const sourceOf = (repo: string): string => `${FORGE}/${repo}`;

/** The repository and the issue's number of a Thread on the forge. A branch's Thread has no number. */
export function whereIs({ channel, key }: Thread): { repo: string; number?: number } | undefined {
  const [, repo, number] = /^([^#@]+)(?:#(\d+)$)?/.exec(key) ?? [];
  return channel === FORGE && repo ? { repo, number: number ? Number(number) : undefined } : undefined;
}

/** The name of someone whom only the forge knows. */
export const forgeName = (login: string): string => `@${login}`;

/**
 * The repositories that work from this Thread may use. Guests, and people whom only the forge knows, get only the
 * Thread's own repository.
 */
export function reposFor(settings: Settings, { person, origin }: Principal, thread: Thread): Repos {
  const own = whereIs(thread)?.repo;
  const isTeams = origin !== 'guest' && !person.startsWith('@');
  const only = workspacesOpenTo(settings, person);
  const listed = settings.repos.map(({ name }) => name).filter((name) => isAmong(only, name));
  return { own, open: listed.filter((name) => isTeams || name === own), only };
}

/** A guest's Ticket hears no member, so it could not follow a review. */
export const awaitsReview = (ticket: Ticket): boolean =>
  openPullsOf(ticket).some(({ own }) => own) && !isGuestTicket(ticket);

export const isOutOfRepairs = ({ failed }: Pull, { limits }: Settings): boolean => failed.length > limits.ciRepairs;

export function mayPublish({ speculative, mandate }: Ticket, { policies }: Settings): boolean {
  const policy = policies.find(({ name }) => name === mandate.policy);
  return !speculative || (policy?.mode === 'auto' && policy.publish === 'draft');
}

export const branchOf = (ticket: string): string => `super-agent/${ticket.replace('tkt_', '')}`;

/** The content of a file in Git LFS, as its pointer names it. */
export const largeFile = z.object({ oid: z.string().regex(/^[\da-f]{64}$/), size: z.int().nonnegative() });
export type LargeFile = z.infer<typeof largeFile>;
