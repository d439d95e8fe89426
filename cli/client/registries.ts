/** These commands read the owner's own configuration and write the daemon's record, so they need no server. */
import { existsSync } from 'node:fs';
import { openDisk } from '../../daemon/disk.js';
import { policyFile, workspacesIn } from '../../daemon/policy/file.js';
import { isAt } from '../../daemon/registries/access.js';
import { confirmedOn } from '../../daemon/registries/confirmed.js';
import { findRegistries } from '../../daemon/registries/find.js';
import { hostOf, labelOf } from '../../daemon/registries/registry.js';
import { Refusal } from '../../domain/errors.js';
import type { Environment } from '../../runtime/environment.js';
import { userPath } from '../../runtime/user-files.js';
import { type OutputOptions, print } from './output.js';
import { stripControls } from './terminal.js';

/** The current folder counts too, since a workspace that is given as a flag is not in the policy. */
function ownRegistries(env: Environment) {
  const listed = existsSync(policyFile(env)) ? workspacesIn(policyFile(env)) : [];
  const { registries, problems } = findRegistries([...listed, userPath('.')]);
  for (const problem of problems) console.error(stripControls(problem));
  return { registries, confirmed: confirmedOn(openDisk(env.SUPER_AGENT_HOME)) };
}

/** People paste the whole address as often as they type its host. */
const hostIn = (given: string) => (URL.parse(given)?.host || given).toLowerCase();

export function listRegistries(env: Environment, options: OutputOptions): void {
  const { registries, confirmed } = ownRegistries(env);
  const elsewhere = confirmed.labels().filter((label) => !registries.map(labelOf).includes(label));
  const items = [
    ...registries.map((each) => ({ registry: labelOf(each), source: each.source, allowed: confirmed.has(each) })),
    ...elsewhere.map((registry) => ({ registry, source: undefined, allowed: true })),
  ];
  print(
    items,
    options,
    'Your npm, pip and uv configuration names no private registry.',
    ({ registry, source, allowed }) =>
      `${allowed ? 'allowed    ' : 'not allowed'}  ${registry}${source ? ` (${source})` : ''}`,
  );
}

export function allowRegistry(env: Environment, given: string): void {
  const { registries, confirmed } = ownRegistries(env);
  const labels = registries.filter((each) => isAt(each, hostIn(given))).map(labelOf);
  if (labels.length === 0) {
    const known = [...new Set(registries.map(hostOf))].join(', ') || 'none';
    throw new Refusal(`Your npm, pip and uv configuration names no registry at ${hostIn(given)}; it names ${known}.`);
  }
  confirmed.add(labels);
  console.log(stripControls(`Members' Tickets on this machine may install from ${labels.join(', and from ')}.`));
}

export function forgetRegistry(env: Environment, given: string): void {
  const confirmed = confirmedOn(openDisk(env.SUPER_AGENT_HOME));
  const labels = confirmed.labels().filter((label) => isAt({ url: label.split(' ')[0]! }, hostIn(given)));
  if (labels.length === 0)
    throw new Refusal(`No registry at ${hostIn(given)} is allowed here; see "super-agent registry list".`);
  confirmed.remove(labels);
  console.log(stripControls(`Commands that start from here on do not get ${labels.join(', nor ')}.`));
}
