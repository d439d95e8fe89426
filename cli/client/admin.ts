/** Machines, tokens and the audit log. */
import { fromJoinToken } from '../../domain/machines/gateway.js';
import { count, oneLine } from '../../domain/text.js';
import type { Client } from './api.js';
import { type OutputOptions, print, printLog } from './output.js';

export async function addMachine(
  client: Client,
  name: string,
  { json, ...options }: OutputOptions & { owner?: string; shared?: boolean },
): Promise<void> {
  const added = await client.addMachine({ name, ...options });
  if (json) return console.log(JSON.stringify(added));
  const { token, owner, expiresAt } = added;
  const { url } = fromJoinToken(token);
  const minutes = count(Math.round((Date.parse(expiresAt) - Date.now()) / 60_000), 'minute');
  console.error(
    `"${name}" will be ${owner === null ? "the team's" : `${owner}'s`}. Run this there, in a clone of Super-agent, within ${minutes}. It works once.\n`,
  );
  console.log(`npm run daemon -- --join ${token}`);
  console.error('\nAdd --workspace DIR for each repository, and --install to have it start at login.');

  if (/^(localhost|127\.|\[::1\])/.test(new URL(url).hostname)) {
    console.error(
      `Only this computer can reach ${url}. For others, set SUPER_AGENT_GATEWAY_HOST=0.0.0.0 on the server and restart.`,
    );
  }
}

export async function listMachines(client: Client, options: OutputOptions): Promise<void> {
  print(
    (await client.machines()).items,
    options,
    'There are no machines.',
    ({ name, state, owner, labels, workspaces, sandbox, problem, version }) =>
      [
        `${name.padEnd(16)} ${state.padEnd(9)} ${owner ?? 'shared'}`,
        ...(sandbox ? [`sandbox ${sandbox}`] : []),
        ...(version ? [`version ${version}`] : []),
        ...(labels.length > 0 ? [`labels: ${labels.join(', ')}`] : []),
        ...(workspaces.length > 0 ? [`workspaces: ${workspaces.join(', ')}`] : []),
      ].join('  ') + (problem ? `\n    ${oneLine(problem, 500)}` : ''),
  );
}

export async function revoke(
  client: Client,
  list: 'machines' | 'tokens',
  id: string,
  { json }: OutputOptions,
): Promise<void> {
  const revoked = await client.remove(list, id);
  console.log(json ? JSON.stringify(revoked) : `${id} is revoked.`);
}

export async function addToken(
  client: Client,
  name: string,
  { bridge, peer, json }: OutputOptions & { bridge?: boolean; peer?: boolean },
): Promise<void> {
  const added = await client.addToken({ name, bridge, peer });
  if (json) return console.log(JSON.stringify(added));
  const use = peer ? 'its bearer token over A2A' : 'SUPER_AGENT_TOKEN';
  console.error(`This is ${added.id}, for ${added.name} to use as ${use}. It is not shown again.`);
  console.log(added.token);
}

export async function listTokens(client: Client, options: OutputOptions): Promise<void> {
  print(
    (await client.tokens()).items,
    options,
    "There is only the instance's own token.",
    ({ id, kind, name }) => `${id}  ${kind}  ${name}`,
  );
}

export async function audit(client: Client, options: OutputOptions & { limit: string }): Promise<void> {
  printLog(
    (await client.audit(options.limit)).items,
    options,
    'The audit log is empty.',
    ({ at, actor, event, subject, details }) =>
      `${at.slice(0, 19)}Z  ${actor}  ${event}  ${subject}  ${JSON.stringify(details)}`,
  );
}
