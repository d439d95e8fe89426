/** How a request for approval is put to a person. Code writes all of it, so that no model can misdescribe one. */
import { fenced, oneLine, visible } from '../text.js';
import { type Action, type Approval, gainsAccess, type Verdict } from './approvals.js';

export const VERDICT_WORDS: Record<Exclude<Approval['state'], 'pending'>, string> = {
  once: 'approved once',
  ticket: 'approved for the rest of the task',
  denied: 'denied',
  expired: 'not answered in time',
  withdrawn: 'withdrawn',
};

/** The approval of a registry outlasts the command, even if the verdict was `once`. */
export function describeVerdict(verdict: Verdict, { registries }: Action): string {
  const lasting = registries && verdict !== 'denied';
  return `${VERDICT_WORDS[verdict]}${lasting ? '; the registry stays allowed until "super-agent registry forget" is run on its machine' : ''}`;
}

export function describeAction(action: Action): string {
  const { command, read, write, hosts, secrets, sockets, unsandboxed, registries = [] } = action;
  const listed = (verb: string, items: string[]) => items.map((item) => `${verb} ${visible(JSON.stringify(item))}`);
  const rights = [
    ...(unsandboxed ? ["WITHOUT A SANDBOX, with all the rights of the machine's owner"] : []),
    ...listed('may read', read),
    ...listed('may change', write),
    ...listed('may reach', hosts),
    ...listed('may use the secret', secrets),
    ...listed("from now on, every member's task may install from", registries),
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

export function describeRestOfTicket(given: Action): string {
  return gainsAccess(given) ? 'that access for all its commands' : 'this same command again';
}

export const onlyOnMachine = (id: string, machine: string): string =>
  `Only ${machine} itself can allow it: run \`super-agent approve ${id}\` there.`;

/** `goal` and `why` are left out for an approver who may not read the Ticket. */
export function askForApproval(
  { id, machine, action, where }: Approval,
  context: { goal?: string; person: string; why?: string; approvers: string; until: string },
): string {
  const { goal, person, why, approvers, until } = context;
  const how =
    where === 'machine'
      ? onlyOnMachine(id, machine)
      : `${approvers} can say \`approve ${id}\`, or \`approve ${id} always\` to allow ${describeRestOfTicket(action)} until the task ends.`;
  return [
    `${person}'s ${goal === undefined ? 'private task' : `task ${JSON.stringify(oneLine(visible(goal), 80))}`} asks to run this on ${machine}:`,
    describeAction(action),
    ...(action.unsandboxed || gainsAccess(action) ? [] : [`The policy of ${machine} asks before such a command.`]),
    ...(why ? [`Its reason: ${JSON.stringify(oneLine(visible(why), 300))}`] : []),
    `${how} \`deny ${id}\` refuses. It expires on ${until}.`,
  ].join('\n');
}

export function askToMerge(
  { id, action }: Approval,
  { person, approvers, until }: { person: string; approvers: string; until: string },
): string {
  return `${person}'s task asks to ${action.command}. ${approvers} can say \`approve ${id}\`, and \`deny ${id}\` refuses. It expires on ${until}.`;
}
