/** A Worker's tools for the forge. They check its rights here; the server or the daemon does the rest. */
import { z } from 'zod';
import { isMerge, isMerging, isSettled } from '../../domain/calls/calls.js';
import { REPO_VARIABLE } from '../../domain/calls/inputs.js';
import { parseOrRefuse, Refusal } from '../../domain/errors.js';
import { type ForgeAction, MERGE_METHODS } from '../../domain/forge/actions.js';
import { isOutOfRepairs, mayPublish, reposFor } from '../../domain/forge/forge.js';
import { pullBody } from '../../domain/forge/pull-description.js';
import { repoIn, repoName } from '../../domain/forge/repo-name.js';
import type { Repos } from '../../domain/machines/placement.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { AnswerSource } from '../../domain/tickets/loop.js';
import type { Report } from '../../domain/tickets/reports.js';
import { isGuestTicket, isPeerTicket, principalOf, pullIn, pullsOf } from '../../domain/tickets/tickets.js';
import { heldBy, heldFor, holdsSeveral } from '../../domain/tickets/workspaces.js';
import { forgeProduct } from '../../runtime/channel-names.js';
import { defineTool } from '../conversation/tools.js';
import { evidenceArgument, evidenceForDelivery, ownEvidence } from './evidence.js';
import type { State } from './state.js';
import { startCall, type ToolContext, type WorkerTool } from './tool-context.js';

const MAX_TEXT_CHARS = 20_000;

const prose = z.string().trim().min(1).max(MAX_TEXT_CHARS);
const number = z.int().positive().max(2e9);
const repo = z.string().max(300).optional().describe('owner/name, if it is not the one that you work on.');

export async function reposOf({
  tx,
  ticket,
  settings,
}: Pick<ToolContext, 'tx' | 'ticket' | 'settings'>): Promise<Repos> {
  const root = await tx.tickets.rootOf(ticket);
  return reposFor(settings, principalOf(root), await tx.threads.get(root.thread));
}

/**
 * A person's checkout is taken for a listed repository only if one of its remotes says so. For `isChecked` actions the
 * machine compares the clone's history with the repository's, so the only one listed may be tried. Among several
 * workspaces, a workspace's name stands for its repository.
 */
async function resolveRepo(context: ToolContext, given?: string, isChecked = false): Promise<string> {
  const { ticket } = context;
  const named = holdsSeveral(ticket) ? heldBy(ticket).find(({ name }) => name === given) : undefined;
  const { pull, name: workspace, place } = named ?? heldBy(ticket)[0];
  const { open, own } = await reposOf(context);
  const remote = place?.remotes?.find((each) => open.includes(each));
  const sole = open.length === 1 && (isChecked || !place?.remotes) ? open[0] : undefined;
  const guess = named ? remote : (own ?? remote ?? sole);
  const name = given && !named ? parseOrRefuse(repoName, given) : (pull?.repo ?? repoIn(workspace) ?? guess);
  if (name && open.includes(name)) return name;
  const unknown = place?.source ? "no remote of the person's checkout names a listed repository, so name" : 'name';
  throw new Refusal(
    `${name ? `${name} is not open to you` : `${unknown} the repo`}; yours are: ${open.join(', ') || 'none'}`,
  );
}

/** Each repository counts its own numbers, so one that is given without its repository may be that of either. */
function repoOfNumber({ ticket }: ToolContext, number?: number): string | undefined {
  const repos = pullsOf(ticket).flatMap((pull) => (pull.number === number ? pull.repo : []));
  if (repos.length > 1) throw new Refusal(`you have a #${number} in each of ${repos.join(', ')}, so name the repo`);
  return holdsSeveral(ticket) ? repos[0] : undefined;
}

function fetchInto(context: ToolContext, name: string, pull?: number): Promise<AnswerSource> {
  const { ticket, settings } = context;
  const { key: workspace, place } = heldFor(ticket, name);
  if (ticket.place && (ticket.place.type !== 'clone' || (place?.repo ?? name) !== name)) {
    throw new Refusal(`your folder is no clone of ${name}`);
  }
  const refs = [
    '+refs/heads/*:refs/remotes/origin/*',
    ...(pull ? [`+refs/pull/${pull}/head:refs/remotes/pull/${pull}`] : []),
  ];
  const command = `git fetch --prune --no-recurse-submodules "$${REPO_VARIABLE}" ${refs.map((ref) => `'${ref}'`).join(' ')}`;
  return startCall(context, {
    kind: 'bash',
    command,
    repo: name,
    pull,
    workspace,
    timeLimitMs: settings.limits.jobTime,
  });
}

/** Issues and other pull requests are the team's conversations, which a peer's Worker does not read. */
async function requireOwnPull({ tx, ticket }: ToolContext, name: string, action: string, number?: number) {
  if (!isPeerTicket(ticket)) return;
  const isOwn = pullIn(await tx.tickets.rootOf(ticket), name)?.number === number;
  if (number === undefined ? action !== 'fetch' : !isOwn)
    throw new Refusal("a peer's task can fetch, and look at its own pull request by its number, but at nothing else");
}

const forge = defineTool(
  'forge',
  'list: what is open. read: an issue or pull request with its comments and reviews. diff. checks: the CI of a pull request, or without a number of the default branch. log: that of one check. ' +
    'fetch: bring origin/* in your clone up to date, and with a number also pull/<number>. follow: take on an existing pull request, so that publish pushes to it.',
  z.object({
    action: z.enum(['list', 'read', 'diff', 'checks', 'log', 'fetch', 'follow']),
    number: number.optional(),
    check: z.string().max(500).optional().describe('log: its name.'),
    wait: z
      .boolean()
      .optional()
      .describe('checks: answer once all have finished. Code tells the person what you wait for.'),
    repo,
  }),
  async ({ action, number, check, wait, repo: given }, context: ToolContext) => {
    const { place, pull } = context.ticket;
    // A daemon of version 0.1.0 reports no remotes, and does not check what it fetches into a clone.
    if (action === 'fetch' && place?.source && !place.remotes && !given && !pull)
      throw new Refusal("name the repo, if you are sure that the person's checkout is a clone of it");
    const name = await resolveRepo(context, given || repoOfNumber(context, number), action === 'fetch');
    const ask = (input: ForgeAction) => startCall(context, { kind: 'forge', repo: name, ...input });
    await requireOwnPull(context, name, action, number);
    if (action === 'fetch') return fetchInto(context, name, number);
    if (action === 'list') return ask({ action });
    if (action === 'checks') return ask({ action, number, wait });
    if (action === 'log') return ask({ action, number, check: check ?? '' });
    if (!number) throw new Refusal('it needs a number');
    if (action === 'follow' && (context.ticket.parent ?? context.ticket.speculative))
      throw new Refusal('only the Worker of a task that someone asked for may add to a pull request');
    return ask({ action, number });
  },
);

const publish = defineTool(
  'publish',
  'Push your commits, and open your pull request or update it. Give the texts the first time, and later only to replace all of them.',
  z.object({
    title: z.string().trim().min(1).max(250).optional(),
    background: prose.optional().describe('The problem and its cause. "Fixes #12" closes that issue at the merge.'),
    change: prose.optional().describe('What you changed, and why that way.'),
    verification: prose.optional().describe('What you ran and saw, and what you could not check.'),
    body: prose
      .optional()
      .describe('In place of those three where the workspace has a pullTemplate: that, filled in with them.'),
    base: z.string().max(300).optional().describe('If it is not the default branch.'),
    draft: z.boolean().optional(),
    evidence: evidenceArgument,
    repo,
  }),
  async ({ title, base, draft = false, repo: given, evidence: cited, ...sections }, context: ToolContext) => {
    const { tx, ticket, settings } = context;
    const { id, speculative } = ticket;
    if (!mayPublish(ticket, settings))
      throw new Refusal('the policy that started this work does not allow it to publish');
    const name = await resolveRepo(context, given, true);
    const { key: workspace, place, pull } = heldFor(ticket, name);
    if (pull?.open && pull.repo !== name) throw new Refusal(`your pull request is in ${pull.repo}`);
    if (pull?.open && isOutOfRepairs(pull, settings))
      throw new Refusal('CI has failed too often, and a person has been asked. Wait for their answer');
    const busy = (await tx.calls.outstanding(id)).find(
      ({ input, result }) =>
        !isSettled({ result }) &&
        (input.kind === 'push' || (input.kind === 'forge' && ['publish', 'follow'].includes(input.action))) &&
        heldFor(ticket, input.repo).key === workspace,
    );
    if (busy) throw new Refusal(`${busy.id} has not ended. Wait for it`);
    const body = pullBody(sections, place?.pullTemplate);
    if (!pull?.open && !(title && body)) throw new Refusal('a new pull request needs a title and its texts');

    const branch = pull?.open
      ? pull.branch
      : `${await tx.branches.nameOf(ticket)}${pull ? `-after-${pull.number}` : ''}`;
    const next = {
      kind: 'forge',
      action: 'publish',
      repo: name,
      branch,
      base,
      draft: draft || speculative,
      title,
      body,
    } as const;
    const evidence = await evidenceForDelivery(tx, ticket, await ownEvidence(tx, ticket, cited));
    return startCall(context, { kind: 'push', repo: name, branch, workspace, evidence, next });
  },
);

const review = defineTool(
  'review',
  "Review someone else's pull request. Approving is left to people.",
  z.object({
    number,
    text: prose.describe('Your overall finding.'),
    comments: z
      .array(
        z.object({
          path: z.string().max(1000),
          line: z.int().positive().describe('In the new text, and within the diff.'),
          text: prose,
        }),
      )
      .max(50)
      .default([]),
    requestChanges: z.boolean().default(false),
    repo,
  }),
  async ({ repo: given, comments, ...rest }, context: ToolContext) =>
    startCall(context, {
      kind: 'forge',
      action: 'review',
      repo: await resolveRepo(context, given),
      remarks: comments,
      ...rest,
    }),
);

const merge = defineTool(
  'merge',
  'Merge a pull request, if you were asked to. Call it at once, even while checks run: code gets the approval, waits for the checks, merges and tells people.',
  z.object({ number, method: z.enum(MERGE_METHODS).default('merge'), repo }),
  async ({ repo: given, ...rest }, context: ToolContext) => {
    const name = await resolveRepo(context, given || repoOfNumber(context, rest.number));
    const earlier = (await context.tx.calls.outstanding(context.ticket.id))
      .filter(isMerge)
      .find((call) => isMerging(call) && call.input.repo === name && call.input.number === rest.number);
    if (earlier) throw new Refusal(`${earlier.id} is merging it already. End your turn`);
    return startCall(context, { kind: 'forge', action: 'merge', repo: name, ...rest });
  },
);

/** A final report ends the Ticket's Jobs, and with them a merge that a person has been promised. */
export async function requireNoMerge({ tx, ticket }: ToolContext, status: Report['status']): Promise<void> {
  const merging = status === 'done' && (await tx.calls.outstanding(ticket.id)).find(isMerging);
  if (merging) throw new Refusal(`${merging.id} is merging. End your turn to wait for it, or stop it`);
}

/** Which forge it is becomes known only at the start. */
function namingTheForge({ definition, ...tool }: WorkerTool): WorkerTool {
  return {
    ...tool,
    definition: { ...definition, description: `Look at ${forgeProduct()}. ${definition.description}` },
  };
}

export function forgeTools({ ticket, root }: State, settings: Settings): WorkerTool[] {
  if (settings.repos.length === 0) return [];
  const publishing = !ticket.parent && mayPublish(ticket, settings) ? [publish] : [];
  if (isGuestTicket(ticket)) return publishing;
  return [
    namingTheForge(forge),
    ...publishing,
    ...(ticket.parent || root.speculative || isPeerTicket(root) ? [] : [review, merge]),
  ];
}
