/** On a machine that takes no approvals from the server, these commands read and write the daemon's own record. */
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { openDisk } from '../../daemon/disk.js';
import { policyAsWritten, policyFile } from '../../daemon/policy/file.js';
import { keptHostsOn } from '../../daemon/policy/kept-hosts.js';
import { type Request, requestsOn } from '../../daemon/policy/requests.js';
import { describeAction, describeRestOfTicket, describeVerdict } from '../../domain/calls/approval-texts.js';
import { type Action, approvalId, type Decision, isOnlyForHosts, verdictOf } from '../../domain/calls/approvals.js';
import { parseOrRefuse, Refusal } from '../../domain/errors.js';
import { LOCAL_MACHINE } from '../../domain/machines/machines.js';
import { oneLine } from '../../domain/text.js';
import type { Environment } from '../../runtime/environment.js';
import { knownToken, readCredential } from '../../runtime/tokens.js';
import { createClient } from './api.js';
import { type OutputOptions, print } from './output.js';
import { stripControls } from './terminal.js';

/**
 * The daemon's record of requests for approval. Undefined if there is no daemon here, or the server's own daemon leaves
 * approvals to the server.
 */
function ownRecord(env: Environment) {
  const credential = readCredential(env);
  if (!credential || !existsSync(policyFile(env))) return undefined;
  const { approvals, approvalTime } = policyAsWritten(policyFile(env));
  if (credential.name === LOCAL_MACHINE && approvals === 'server') return undefined;
  const disk = openDisk(env.SUPER_AGENT_HOME);
  const requests = requestsOn(disk);
  const pending = requests
    .current()
    .filter(({ verdict }) => !verdict)
    .map((request) => ({ ...request, machine: credential.name, mayKeepHosts: isOnlyForHosts(request.action) }));
  return {
    pending,
    decide(request: Request, verdict: Decision): void {
      requests.decide(request, verdictOf(verdict), { by: 'owner', lifeMs: approvalTime });
      if (verdict === 'host')
        keptHostsOn(disk).add(request.action.hosts, { approval: request.id, by: 'its owner', where: 'machine' });
    },
  };
}

const describe = ({
  id,
  machine,
  action,
  ticket,
  person,
  folder,
}: { id: string; machine: string; action: Action; ticket?: string } & Partial<Pick<Request, 'person' | 'folder'>>) =>
  `${id} on ${machine}${ticket ? `, in ${ticket}` : ''}${person ? `, for ${JSON.stringify(oneLine(person, 60))}` : ''}${folder ? ` in ${folder}` : ''}:\n${describeAction(action)}`;

export async function listApprovals(env: Environment, options: OutputOptions): Promise<void> {
  const items: (Parameters<typeof describe>[0] & { mayKeepHosts: boolean })[] =
    ownRecord(env)?.pending ?? (await createClient(env, env.SUPER_AGENT_SPACE).approvals()).items;
  const offer = (id: string) => `\n"super-agent approve ${id} --host" always allows that on its machine.`;
  print(
    items,
    options,
    'Nothing awaits approval.',
    (each) => describe(each) + (each.mayKeepHosts ? offer(each.id) : ''),
  );
}

export interface DecideOptions extends OutputOptions {
  yes?: boolean;
}

function describeScope(verdict: Exclude<Decision, 'denied'>, action: Action): string {
  if (verdict === 'host')
    return `this, and ${action.hosts.join(', ')} for every member's Ticket on that machine from now on`;
  const scope = verdict === 'once' ? 'this once' : `this, and ${describeRestOfTicket(action)}, until the Ticket ends`;
  return action.registries ? `${scope}, and the registry from now on` : scope;
}

/** What a server showed in chat may not be what it sent to the machine, so the action is always shown again. */
async function confirm(shown: string, action: Action, verdict: Decision, { yes, json }: DecideOptions): Promise<void> {
  const output = json ? process.stderr : process.stdout;
  output.write(`${stripControls(shown)}\n`);
  if (verdict === 'host' && !isOnlyForHosts(action))
    throw new Refusal('Nothing was approved: --host is for a request that asks for hosts and nothing else.');
  if (yes || verdict === 'denied') return;
  if (!process.stdin.isTTY)
    throw new Refusal('Nothing was approved. If you have read this, run the command again with --yes.');
  const terminal = createInterface({ input: process.stdin, output });
  const answer = await terminal.question(`Allow ${describeScope(verdict, action)}? [y/N] `);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Refusal('Nothing was approved.');
}

export async function decide(env: Environment, id: string, verdict: Decision, options: DecideOptions): Promise<void> {
  parseOrRefuse(approvalId, id);
  const record = ownRecord(env);
  const own = record?.pending.find((request) => request.id === id);
  let action: Action;
  if (record && own) {
    action = own.action;
    await confirm(describe(own), action, verdict, options);
    record.decide(own, verdict);
  } else if (record && !knownToken(env)) {
    throw new Refusal(
      `${id} does not await approval on this machine: it has been answered, has expired, or is another's.`,
    );
  } else {
    const client = createClient(env, env.SUPER_AGENT_SPACE);
    const approval = await client.approval(id);
    action = approval.action;
    await confirm(describe(approval), action, verdict, options);
    await client.decide(id, verdict);
  }
  console.log(options.json ? JSON.stringify({ id, verdict }) : `${id} is ${describeVerdict(verdict, action).en}.`);
}
