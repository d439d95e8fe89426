/** How a Worker chooses where it works, and what it starts from. */
import { z } from 'zod';
import { isSettled } from '../../domain/calls/calls.js';
import { CHANGES_VARIABLE, isJob } from '../../domain/calls/inputs.js';
import { Refusal } from '../../domain/errors.js';
import { repoIn } from '../../domain/forge/repo-name.js';
import { admits, type Machine, serves, type Workspace } from '../../domain/machines/machines.js';
import { place } from '../../domain/machines/placement.js';
import { renderCards } from '../../domain/models/transcript.js';
import { machinesOpenTo } from '../../domain/peers/grants.js';
import { nameOf } from '../../domain/people/people.js';
import { leavesBranch, principalOf, type Ticket, workspacesOf } from '../../domain/tickets/tickets.js';
import { heldBy, holdsSeveral } from '../../domain/tickets/workspaces.js';
import { machineCard } from '../cards.js';
import { defineTool } from '../conversation/tools.js';
import { reposOf } from './forge-tools.js';
import { beginWork, startCall, type ToolContext } from './tool-context.js';

/** What anyone has told the Worker would move with it, so a machine must admit all who have steered the Ticket. */
async function usable({ tx, ticket, settings }: ToolContext): Promise<Machine[]> {
  const steerers = await tx.inbox.steerers(ticket.id);
  return machinesOpenTo(settings, ticket.author, await tx.machines.offers(settings)).filter(
    (each) =>
      serves(each, principalOf(ticket)) && [ticket.mandate.author, ...steerers].every((person) => admits(each, person)),
  );
}

async function leave({ tx, ticket }: ToolContext, machine: string): Promise<void> {
  const open = (await tx.calls.outstanding(ticket.id)).filter((call) => call.machine === machine && !isSettled(call));
  if (open.length > 0 && (await tx.machines.get(machine)).state === 'online') {
    throw new Refusal(`${open.map(({ id }) => id).join(', ')} has not ended. Wait for it or stop it, then switch`);
  }
  await tx.calls.cancel(ticket.id, { machine });
  if (ticket.place) await tx.calls.add(ticket, { kind: 'end', bringBack: leavesBranch(ticket, 'working') });
}

async function switchTo(
  context: ToolContext,
  name: string | undefined,
  workspace: string | undefined,
): Promise<string> {
  const { tx, ticket } = context;
  beginWork(context);
  const offers = await usable(context);
  const chosen = offers.find((each) => each.name === name);
  if (!chosen)
    throw new Refusal(
      `that is not a machine that you may use: ${offers.map((each) => each.name).join(', ') || 'there is none'}`,
    );
  if (name === ticket.machine) throw new Refusal(`you are on ${name} already`);
  if ((await tx.subagents.open(ticket.id)).length > 0)
    throw new Refusal('wait for your subagents or stop them, then switch');

  const several = holdsSeveral(ticket) ? workspacesOf(ticket) : undefined;
  if (several && workspace && !several.includes(workspace))
    throw new Refusal(`your workspaces (${several.join(', ')}) go with you, so name none`);
  const same = repoIn(ticket.workspace) ?? chosen.workspaces.find((each) => each.name === ticket.workspace)?.name;
  const placement = place(
    [chosen],
    { ...principalOf(ticket), name: nameOf(context.settings, ticket.author) },
    several ? { workspaces: several } : { workspace: workspace ?? same },
    await reposOf(context),
  );
  if (ticket.machine !== null) await leave(context, ticket.machine);
  const machine = await tx.machines.take(chosen);
  await tx.moves.begin(ticket, machine);
  await tx.tickets.moveTo(ticket.id, machine, placement.workspace);
  context.ticket = await tx.tickets.get(ticket.id);
  return `Switched to ${machine}. Your branch's commits follow if they can. Anything else stays where it was made.`;
}

/** A Ticket that was given no workspace by name has a clone of the one that was then the machine's first. */
function firstWorkspace({ workspace, place: folder }: Ticket, { workspaces }: Machine): string {
  const isOfClone = ({ path }: Workspace) => `${path}/`.startsWith(`${folder?.source}/`);
  const name = workspace ?? workspaces.find(isOfClone)?.name;
  if (name && folder?.type === 'clone') return name;
  throw new Refusal('your folder is no clone, and only repositories can be held side by side');
}

/** The first clone moves to make room for a second, so nothing may be at work in it then. */
async function requireRoomToAdd({ tx, ticket }: ToolContext): Promise<void> {
  if ((await tx.subagents.open(ticket.id)).length > 0)
    throw new Refusal('wait for your subagents or stop them, then add it');
  const open = (await tx.calls.outstanding(ticket.id)).filter((call) => !isSettled(call) && isJob(call.input));
  if (open.length > 0 && !holdsSeveral(ticket))
    throw new Refusal(`${open.map(({ id }) => id).join(', ')} has not ended. Wait for it or stop it, then add it`);
}

async function addWorkspace(context: ToolContext, workspace: string | undefined): Promise<string> {
  const { tx, ticket, settings } = context;
  if (!workspace?.trim()) throw new Refusal('it needs a workspace');
  if (ticket.speculative) throw new Refusal('nobody asked for this work, so it keeps to the workspaces that it has');
  const own = (await usable(context)).find(({ name }) => name === ticket.machine);
  if (!own) throw new Refusal('you have no machine that takes more of your work');
  const first = firstWorkspace(ticket, own);
  const known = ticket.otherWorkspaces ?? [];
  const who = { ...principalOf(ticket), name: nameOf(settings, ticket.author) };
  const { others = [] } = place([own], who, { workspaces: [first, ...known, workspace] }, await reposOf(context));
  if (others.length === known.length) throw new Refusal(`you have ${workspace} already`);
  await requireRoomToAdd(context);
  await startCall(context, { kind: 'prepare', adds: true, others: others.map((name) => ({ workspace: name })) });
  await tx.tickets.setWorkspaces(ticket.id, first, known);
  return `Cloning ${others.at(-1)}.${known.length > 0 ? '' : ' Your own clone moves into a folder beside it.'}`;
}

async function listMachines(context: ToolContext): Promise<string> {
  return renderCards([
    { kind: 'notice', text: `You are on ${context.ticket.machine ?? 'no machine'}.` },
    ...(await usable(context)).map((each) => machineCard(context.settings, each)),
  ]);
}

export const machine = defineTool(
  'machine',
  'List the machines that you may use, or move to another. You get a folder of your own there, and are told when it is ready. add: clone another workspace or repo beside yours.',
  z.object({
    action: z.enum(['list', 'switch', 'add']),
    name: z.string().max(100).optional().describe('switch: the machine.'),
    workspace: z.string().max(300).optional().describe('switch, add: which.'),
  }),
  async ({ action, name, workspace }, context: ToolContext) => {
    if (action === 'list') return { text: await listMachines(context) };
    return { text: await (action === 'add' ? addWorkspace(context, workspace) : switchTo(context, name, workspace)) };
  },
);

const PATCH = `"$${CHANGES_VARIABLE}"`;
const COMMANDS = { show: `git apply --stat ${PATCH} && cat ${PATCH}`, copy: `git apply --stat --apply ${PATCH}` };

const uncommitted = defineTool(
  'uncommitted',
  "Show the changes in the person's checkout that your clone lacks, or copy them into it. Copy them only when asked to.",
  z.object({
    action: z.enum(['show', 'copy']),
    workspace: z.string().max(300).optional().describe('If not your first.'),
  }),
  async ({ action, workspace }, context: ToolContext) => {
    const { tx, ticket } = context;
    const held = heldBy(ticket).find(({ name }) => !workspace || name === workspace || !holdsSeveral(ticket));
    if (!held) throw new Refusal(`you have no clone of ${workspace}; yours are: ${workspacesOf(ticket).join(', ')}`);
    // The machine shows these only to its owner's work, and a hand-over makes work theirs without their word.
    if (ticket.mandate.handedBy && !(await tx.inbox.steerers(ticket.id)).includes(ticket.author))
      throw new Refusal('this Ticket was handed over, and its new person has not asked for that. Ask them first');
    return startCall(context, {
      kind: 'bash',
      command: COMMANDS[action],
      changes: true,
      workspace: held.key,
      timeLimitMs: context.settings.limits.jobTime,
    });
  },
);

export const machineTools = [machine, uncommitted];
