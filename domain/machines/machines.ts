/** Machines: what each says of itself, and whom it serves. */
import { z } from 'zod';
import { approvalId, verdict } from '../calls/approvals.js';
import { isPeerId } from '../peers/peers.js';
import { sameName } from '../people/people.js';
import type { Pool } from '../settings/settings.js';
import type { KnownNames } from './names.js';

/** The machine on which the server itself runs. */
export const LOCAL_MACHINE = 'local';

/** How many workspaces and repositories one Ticket may hold. */
export const MAX_WORKSPACES = 10;

const short = z.string().min(1).max(200);
const workspace = z.object({ name: z.string().min(1).max(300), path: z.string().max(4096) });
export type Workspace = z.infer<typeof workspace>;

/** `missing` means that the policy wants a sandbox but none works there, so every command needs approval. */
export const sandboxState = z.enum(['on', 'off', 'missing']);
export type SandboxState = z.infer<typeof sandboxState>;

/** What a machine offers, and to whom. The server places Tickets by these terms, and the daemon also enforces them. */
const terms = z.object({
  workspaces: z.array(workspace).max(200),
  labels: z.array(short).max(50),
  /** The repositories that may be cloned on the machine. If this is missing, any may be. */
  repos: z.array(short).max(2000).optional(),
  people: z.union([z.literal('everyone'), z.array(short).max(2000)]).optional(),
  approvers: z.array(short).max(2000).optional(),
  speculation: z.boolean().optional(),
  guests: z.boolean(),
  sandbox: sandboxState,
  problem: z.string().max(1000).optional(),
  /** The daemon's version. */
  version: short.optional(),
  /** What its daemon can do, and its policy allows, beyond a daemon of version 0.1.0. */
  abilities: z.array(short).max(50).optional(),
});
export type Terms = z.infer<typeof terms>;

/** A machine's `problem` while its policy cannot be read. */
export const BROKEN_POLICY =
  "the machine's policy file has a mistake, so nothing runs there until its owner has mended it. Ask again then";

export const NO_TERMS: Terms = { workspaces: [], labels: [], guests: false, sandbox: 'on' };

export const presence = z.object({
  terms,
  /** What has been decided on the machine itself. */
  verdicts: z.array(z.object({ id: approvalId, verdict })).max(200),
  /** The daemon has just started, or had lost the gateway. */
  returning: z.boolean().optional(),
});
export type Presence = z.infer<typeof presence>;

export interface Machine extends Terms {
  name: string;
  /**
   * The owner's id, or null for a machine of the whole team's. `people` and `approvers` hold ids too, and not names.
   */
  owner: string | null;
  /** The names by which its daemon knows people. */
  knownNames: KnownNames;
  /** Set on a machine that was started for one Ticket. */
  pool: string | null;
  /** `on demand` is a kind of machine in settings, of which a Ticket gets a new one. */
  state: 'invited' | 'online' | 'offline' | 'revoked' | 'on demand';
  seenAt: Date | null;
}

/** For whom a Ticket works. `person` is an id on the server, and for a daemon the name by which it knows the person. */
export const principal = z.object({
  person: z.string().max(256),
  origin: z.enum(['requested', 'speculative', 'guest']),
});
export type Principal = z.infer<typeof principal>;

/** Only work that a member has asked for gets a machine's secrets, and its owner's registries, without asking. */
export const isForMember = ({ person, origin }: Principal): boolean => origin === 'requested' && !isPeerId(person);

/** A guest's or a peer's work gets its workspace, and nothing else that the machine's owner has opened. */
export const isForOutsider = ({ person, origin }: Principal): boolean => origin === 'guest' || isPeerId(person);

type Rights = Pick<Machine, 'owner' | 'people' | 'speculation' | 'guests' | 'sandbox'>;

export function admits({ owner, people }: Rights, person: string): boolean {
  if (people === 'everyone' || (owner === null && people === undefined)) return true;
  return [owner, ...(people ?? [])].some((name) => name !== null && sameName(name, person));
}

export function serves(machine: Rights, { person, origin }: Principal): boolean {
  const { owner, speculation = owner === null, guests, sandbox } = machine;
  if (origin === 'guest') return owner === null && guests && sandbox === 'on';
  if (isPeerId(person) && owner !== null) return false;
  // Without its sandbox a machine needs approval for every command, and a speculative Ticket cannot ask for any.
  return admits(machine, person) && (origin === 'requested' || (speculation && sandbox !== 'missing'));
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
    knownNames: { people: {} },
    pool: null,
    state: 'on demand',
    seenAt: null,
  };
}

/** A daemon cannot parse a kind of call that it does not know, so the server asks this before it makes one. */
export const isAble = (machine: Pick<Terms, 'abilities'> | undefined, ability: string): boolean =>
  machine?.abilities?.includes(ability) ?? false;

export const takesRepo = ({ repos }: Pick<Terms, 'repos'>, repo: string): boolean => repos?.includes(repo) ?? true;
