/** The daemon's workbench, which is all that it needs to do a call, and the checks that come before any call. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import type { ClaimedCall } from '../domain/calls/calls.js';
import { Refusal } from '../domain/errors.js';
import { serves, takesRepo } from '../domain/machines/machines.js';
import { privateFolder } from '../runtime/files.js';
import { markOpen } from './cleanup.js';
import type { Disk } from './disk.js';
import type { Files } from './file-tools.js';
import { findSite, makeSite, type Site } from './places.js';
import type { Policy } from './policy/file.js';
import { currentReach } from './policy/permit.js';
import type { Visit } from './policy/reach.js';
import { borrowAgainIfLost } from './repository/borrow.js';
import type { ServerLink } from './server-link.js';

export interface CallContext {
  disk: Disk;
  owner: string | null;
  /** Read afresh for every call. Throws a Refusal if it cannot be. */
  policy(): Policy;
  /** Sends an image to the server, and returns its id. */
  keepImage(bytes: Buffer): Promise<string>;
  relayGit: ServerLink['relayGit'];
}

export function requireWelcome(context: CallContext, { for: who }: Pick<ClaimedCall, 'for'>): Policy {
  const policy = context.policy();
  if (serves({ ...policy, owner: context.owner }, who)) return policy;
  throw new Refusal(
    `this machine's owner does not allow ${who.origin === 'requested' ? `${who.person}'s` : 'unrequested'} work on it`,
  );
}

export function requireRepo(policy: Policy, repo: string): void {
  if (!takesRepo(policy, repo)) throw new Refusal(`this machine's owner does not allow ${repo} on it`);
}

/** The owner may have withdrawn a repository or workspace since the Ticket began. */
export function requireOffered(policy: Policy, { type, folder, clone }: Site): void {
  if (clone?.repo) return requireRepo(policy, clone.repo);
  const source = clone ? join(clone.source, relative(clone.root, folder)) : folder;
  if (type === 'scratch' || policy.workspaces.some(({ path }) => path === source)) return;
  throw new Refusal(`${source} is not a workspace of this machine any more, so nothing more can be done in it`);
}

/** Every call that could reveal or change anything starts here. */
export async function letIn(context: CallContext, call: ClaimedCall): Promise<Visit> {
  const { disk } = context;
  const { ticket } = call;
  const policy = requireWelcome(context, call);
  const known = findSite(disk, ticket);
  if (known) requireOffered(policy, known);
  const site = known?.cleaned ? await makeSite(context, call, known) : known;
  if (!site || !existsSync(site.folder))
    throw new Refusal("this Ticket's folder is gone from the machine, so nothing more can be done in it. Report that");
  if (site.clone) await borrowAgainIfLost(disk, site.clone);
  markOpen(disk, ticket);
  Object.values(disk.space(ticket)).forEach(privateFolder);
  return { disk, policy, ticket, site, who: call.for };
}

export function filesOf(visit: Visit): Files {
  const { disk, policy, ticket, site } = visit;
  return { site, reach: currentReach(visit), home: policy.sandbox === 'on' ? disk.space(ticket).home : homedir() };
}
