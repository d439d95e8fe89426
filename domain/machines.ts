/** Machines: what each says of itself, whom it serves, and which one a Ticket gets. */
import { z } from 'zod';
import { approvalId, verdict } from './approvals.js';
import { Refusal } from './errors.js';
import { hasAuthority, personNamed, sameName, tokenHolder } from './people.js';
import type { Pool, Settings } from './settings.js';
import { oneLine } from './text.js';

/** The machine on which the server itself runs. */
export const LOCAL_MACHINE = 'local';

const short = z.string().min(1).max(200);
const workspace = z.object({ name: z.string().min(1).max(300), path: z.string().max(4096) });
export type Workspace = z.infer<typeof workspace>;

/** `missing`: it is wanted but cannot be had, so every command needs approval. */
export const sandboxState = z.enum(['on', 'off', 'missing']);
export type SandboxState = z.infer<typeof sandboxState>;

/** The server goes by these so as not to ask in vain. The daemon enforces them whatever the server does. */
const terms = z.object({
  workspaces: z.array(workspace).max(200),
  labels: z.array(short).max(50),
  people: z.union([z.literal('everyone'), z.array(short).max(2000)]).optional(),
  approvers: z.array(short).max(2000).optional(),
  speculation: z.boolean().optional(),
  guests: z.boolean(),
  sandbox: sandboxState,
  problem: z.string().max(1000).optional(),
});
export type Terms = z.infer<typeof terms>;

export const NO_TERMS: Terms = { workspaces: [], labels: [], guests: false, sandbox: 'on' };

export const presence = z.object({
  terms,
  /** What has been decided on the machine itself. */
  verdicts: z.array(z.object({ id: approvalId, verdict })).max(200),
});
export type Presence = z.infer<typeof presence>;

export interface Machine extends Terms {
  name: string;
  /** Null for a machine of the whole team's. */
  owner: string | null;
  /** Set on a machine that was started for one Ticket. */
  pool: string | null;
  /** `on demand` is a kind of machine in settings, of which a Ticket gets a new one. */
  state: 'invited' | 'online' | 'offline' | 'revoked' | 'on demand';
  seenAt: Date | null;
}

/** For whom a Ticket works. */
export const principal = z.object({
  person: z.string().max(256),
  origin: z.enum(['requested', 'speculative', 'guest']),
});
export type Principal = z.infer<typeof principal>;

type Rights = Pick<Machine, 'owner' | 'people' | 'speculation' | 'guests' | 'sandbox'>;

export function admits({ owner, people }: Rights, person: string): boolean {
  if (people === 'everyone' || (owner === null && people === undefined)) return true;
  return [owner, ...(people ?? [])].some((name) => name !== null && sameName(name, person));
}

export function serves(machine: Rights, { person, origin }: Principal): boolean {
  const { owner, speculation = owner === null, guests, sandbox } = machine;
  if (origin === 'guest') return owner === null && guests && sandbox === 'on';
  // Speculation cannot ask for the approvals that a missing sandbox would take.
  return admits(machine, person) && (origin === 'requested' || (speculation && sandbox !== 'missing'));
}

export function approversOf({ owner, approvers }: Machine, settings: Settings): string[] {
  const owners = [tokenHolder(settings), ...settings.people.filter(({ role }) => role === 'owner')];
  const names = approvers ?? (owner === null ? owners.map(({ name }) => name) : [owner]);
  const people = names.map((name) => personNamed(settings, name)).filter(({ role }) => hasAuthority(role));
  return [...new Set(people.map(({ name }) => name))];
}

export function onDemand({ name, labels, workspaces, guests }: Pool): Machine {
  const named = workspaces.map((each) => ({ name: each, path: '' }));
  return {
    ...NO_TERMS,
    name,
    labels,
    guests,
    workspaces: named,
    owner: null,
    pool: null,
    state: 'on demand',
    seenAt: null,
  };
}

export interface Placement {
  machine: Machine;
  /** The machine's first if null. */
  workspace: string | null;
}

const READINESS = ['offline', 'on demand', 'online'];

/**
 * Someone else's machine comes last, or it could draw everyone's work by offering itself. Among equals: one with
 * something to work on, then one that is there, then the person's own.
 */
export function place(offers: Machine[], who: Principal, wanted: { machine?: string; workspace?: string }): Placement {
  const usable = offers.filter((each) => serves(each, who));
  const named = offers.find(({ name }) => name === wanted.machine);
  // With nothing to choose from, a made-up name does no harm.
  if (usable.length === 0 || (named ? !usable.includes(named) : wanted.machine && offers.length > 1)) {
    const whose = who.origin === 'requested' ? `${who.person}'s work` : 'work that nobody asked for';
    const others =
      usable.length > 0
        ? `there are ${usable.map(({ name }) => name).join(', ')}`
        : 'add one with "super-agent machine add"';
    throw new Refusal(
      `no machine ${wanted.machine ? `"${oneLine(wanted.machine, 60)}" ` : ''}takes ${whose}; ${others}`,
    );
  }

  const machines = named ? [named] : usable;
  const names = [...new Set(machines.flatMap(({ workspaces }) => workspaces.map(({ name }) => name)))];
  if (names.length > 1 && wanted.workspace && !names.includes(wanted.workspace)) {
    throw new Refusal(`there is no workspace "${oneLine(wanted.workspace, 60)}"; there are ${names.join(', ')}`);
  }
  const wantedOn = ({ workspaces }: Machine) => workspaces.find(({ name }) => name === wanted.workspace);
  const isOwn = ({ owner }: Machine) => owner !== null && sameName(owner, who.person);
  const rank = (each: Machine) =>
    (wantedOn(each) ? 400 : each.workspaces.length > 0 ? 100 : 0) +
    (each.owner === null || isOwn(each) ? 200 : 0) +
    READINESS.indexOf(each.state) * 10 +
    Number(isOwn(each));
  const machine = machines.reduce((best, each) => (rank(each) > rank(best) ? each : best));
  return { machine, workspace: (wantedOn(machine) ?? machine.workspaces[0])?.name ?? null };
}
