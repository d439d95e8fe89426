/** What a command may ask for beyond its machine's policy, and how that is put to a person. */
import { z } from 'zod';
import { fenced, oneLine, visible } from './text.js';

/** More than this cannot be read with care. */
export const MAX_APPROVED_COMMAND_CHARS = 4000;

const few = <T extends z.ZodType>(item: T) => z.array(item).max(20);
const path = z
  .string()
  .max(1000)
  .regex(/^\/[^\0]*$/, 'expected an absolute path');

/** No bare "*" and no "*.com": every host that is allowed must mean something to the person who allows it. */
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
  sockets: z.boolean().optional().describe('Unix sockets.'),
  unsandboxed: z.boolean().optional().describe("The owner's full rights. A last resort."),
});
export type Needs = z.infer<typeof needs>;

/** Exactly what is approved. The machine writes it, with links in paths resolved. */
export const action = needs.required().extend({ command: z.string().max(MAX_APPROVED_COMMAND_CHARS) });
export type Action = z.infer<typeof action>;

export const ACCESS = ['read', 'write', 'hosts', 'secrets'] as const;

export function covers(approved: Action, wanted: Action): boolean {
  return (
    approved.command === wanted.command &&
    (approved.unsandboxed || !wanted.unsandboxed) &&
    (approved.sockets || !wanted.sockets) &&
    ACCESS.every((kind) => wanted[kind].every((each) => approved[kind].includes(each)))
  );
}

export const verdict = z.enum(['once', 'ticket', 'denied']);
export type Verdict = z.infer<typeof verdict>;

export const approvalId = z.string().regex(/^apr_\w{1,40}$/, 'expected an apr_… id');

/** A Job has at most one. */
export const approvalOf = (job: string): string => job.replace(/^job_/, 'apr_');

export interface Approval {
  id: string;
  job: string;
  ticket: string;
  machine: string;
  action: Action;
  /** Where it can be approved. It can be denied anywhere. */
  where: 'machine' | 'server';
  state: 'pending' | Verdict | 'expired' | 'withdrawn';
  by: string | null;
  expiresAt: Date;
}

export const VERDICT_WORDS: Record<Exclude<Approval['state'], 'pending'>, string> = {
  once: 'approved once',
  ticket: 'approved for the rest of the task',
  denied: 'denied',
  expired: 'not answered in time',
  withdrawn: 'withdrawn',
};

export function describeAction({ command, read, write, hosts, secrets, sockets, unsandboxed }: Action): string {
  const listed = (verb: string, items: string[]) => items.map((item) => `${verb} ${visible(JSON.stringify(item))}`);
  const rights = [
    ...(unsandboxed ? ["WITHOUT A SANDBOX, with all the rights of the machine's owner"] : []),
    ...listed('may read', read),
    ...listed('may change', write),
    ...listed('may reach', hosts),
    ...listed('may use the secret', secrets),
    ...(sockets ? ['may use Unix sockets'] : []),
  ];
  // Each line of the command is marked, so that none can pass for the text around it.
  const lines = [
    ...visible(command)
      .split('\n')
      .map((line) => `$ ${line}`),
    ...rights.map((right) => `- ${right}`),
  ];
  return fenced(lines);
}

const gainsAccess = (given: Action) => given.sockets || ACCESS.some((kind) => given[kind].length > 0);

export function describeRestOfTicket(given: Action): string {
  return gainsAccess(given) ? 'that access for all its commands' : 'this same command again';
}

export function askForApproval(
  { id, machine, action, where }: Approval,
  context: { goal: string; person: string; why?: string; approvers: string[]; until: string },
): string {
  const { goal, person, why, approvers, until } = context;
  const how =
    where === 'machine'
      ? `Only ${machine} itself can allow it: run \`super-agent approve ${id}\` there.`
      : `${approvers.join(' or ')} can say \`approve ${id}\`, or \`approve ${id} always\` to allow ${describeRestOfTicket(action)} until the task ends.`;
  return [
    `${person}'s task ${JSON.stringify(oneLine(visible(goal), 80))} asks to run this on ${machine}:`,
    describeAction(action),
    ...(action.unsandboxed || gainsAccess(action) ? [] : [`The policy of ${machine} asks before such a command.`]),
    ...(why ? [`Its reason: ${JSON.stringify(oneLine(visible(why), 300))}`] : []),
    `${how} \`deny ${id}\` refuses. It expires on ${until}.`,
  ].join('\n');
}

export function askToMerge(
  { id, action }: Approval,
  { person, approvers, until }: { person: string; approvers: string[]; until: string },
): string {
  return `${person}'s task asks to ${action.command}. ${approvers.join(' or ')} can say \`approve ${id}\`, and \`deny ${id}\` refuses. It expires on ${until}.`;
}
