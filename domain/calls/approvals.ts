/** What a command may ask for beyond its machine's policy, and what an approval covers. */
import { z } from 'zod';

/** Nobody can read a longer command with care before approving it. */
export const MAX_APPROVED_COMMAND_CHARS = 4000;

const few = <T extends z.ZodType>(item: T) => z.array(item).max(20);
const path = z
  .string()
  .max(1000)
  .regex(/^\/[^\0]*$/, 'expected an absolute path');

/** A bare "*" or "*.com" is refused, because the person who allows a host must be able to tell what it covers. */
export const host = z
  .string()
  .toLowerCase()
  .max(260)
  .regex(
    /^(\*\.[a-z\d-]+\.)?[a-z\d-]+(\.[a-z\d-]+)*(:[1-9]\d{0,4})?$/,
    'expected a host such as example.com, *.example.com or example.com:8443',
  );

export const needs = z.object({
  read: few(path).optional().describe('Files or folders to read.'),
  write: few(path).optional().describe('Existing files or folders to change.'),
  hosts: few(host).optional(),
  secrets: few(z.string().max(100)).optional().describe('The names of secrets that are given only on request.'),
  sockets: z.boolean().optional().describe("The machine's Unix sockets."),
  unsandboxed: z.boolean().optional().describe("The owner's full rights. A last resort."),
});
export type Needs = z.infer<typeof needs>;

/** Exactly what is approved. The machine writes it, with links in paths resolved. */
export const action = needs.required().extend({
  command: z.string().max(MAX_APPROVED_COMMAND_CHARS),
  /** The owner's package registries that an approval opens for good, to every Ticket that a member asks for. */
  registries: z.array(z.string().max(1000)).max(200).optional(),
  /** What the web tool is to open. It counts only in a request of the server's. */
  address: z.string().max(MAX_APPROVED_COMMAND_CHARS).optional(),
  /** The peer to which the message in `command` is to go. It too counts only in a request of the server's. */
  peer: z.string().max(100).optional(),
});
export type Action = z.infer<typeof action>;

export const NO_ACCESS = { read: [], write: [], hosts: [], secrets: [], sockets: false, unsandboxed: false };

export const ACCESS = ['read', 'write', 'hosts', 'secrets'] as const;

export const gainsAccess = (given: Action): boolean =>
  given.sockets || given.registries !== undefined || ACCESS.some((kind) => given[kind].length > 0);

export const isOnlyForHosts = (given: Action): boolean =>
  given.hosts.length > 0 && !given.unsandboxed && !gainsAccess({ ...given, hosts: [] });

export function covers(approved: Action, wanted: Action): boolean {
  return (
    approved.command === wanted.command &&
    (approved.unsandboxed || !wanted.unsandboxed) &&
    (approved.sockets || !wanted.sockets) &&
    (wanted.registries ?? []).every((each) => approved.registries?.includes(each)) &&
    ACCESS.every((kind) => wanted[kind].every((each) => approved[kind].includes(each)))
  );
}

export const verdict = z.enum(['once', 'ticket', 'denied']);
export type Verdict = z.infer<typeof verdict>;

/** What a person can answer. `host` is the verdict `once`, and also allows the request's hosts on its machine for good. */
export const decision = z.enum([...verdict.options, 'host']);
export type Decision = z.infer<typeof decision>;

export const verdictOf = (given: Decision): Verdict => (given === 'host' ? 'once' : given);

export const approvalId = z.string().regex(/^apr_\w{1,40}$/, 'expected an apr_… id');

/** A Job has at most one approval, so the approval's id is derived from the Job's. */
export const approvalOf = (job: string): string => job.replace(/^job_/, 'apr_');

export interface Approval {
  id: string;
  job: string;
  ticket: string;
  machine: string;
  action: Action;
  /** Where the action can be approved. It can be denied anywhere. */
  where: 'machine' | 'server';
  state: 'pending' | Verdict | 'expired' | 'withdrawn';
  by: string | null;
  /** Whether the machine would allow the hosts for good if its owner said so, and whether they have. */
  offersHosts: boolean;
  keepsHosts: boolean;
  expiresAt: Date;
}

export const VERDICT_WORDS: Record<Exclude<Approval['state'], 'pending'> | Decision, string> = {
  once: 'approved once',
  ticket: 'approved for the rest of the task',
  host: 'approved, with its hosts allowed on that machine from now on',
  denied: 'denied',
  expired: 'not answered in time',
  withdrawn: 'withdrawn',
};
