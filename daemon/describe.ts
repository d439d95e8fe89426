/** What a Worker is told of the place where it works. */
import { existsSync, statSync } from 'node:fs';
import { arch, type } from 'node:os';
import { basename, join } from 'node:path';
import type { Place } from '../domain/calls/results.js';
import { messageOf } from '../domain/errors.js';
import { isForOutsider } from '../domain/machines/machines.js';
import { head } from '../domain/text.js';
import { abridgeHosts } from '../domain/machines/registries.js';
import { textForModel } from '../runtime/decode.js';
import { type Files, readBytes } from './file-tools.js';
import { overviewOf } from './overview/index.js';
import { describeRegistries } from './registries/access.js';
import { remotesOf } from './repository/settings.js';
import { listSkills } from './skills.js';
import type { TicketContext } from './ticket-context.js';

const MAX_INSTRUCTION_CHARS = 24_000;

/**
 * Reads AGENTS.md or a template under the policy's limits, because a repository can make the file a link to anything.
 */
function readGuide(files: Files, file: string): string[] {
  if (!existsSync(file)) return [];
  try {
    const text = textForModel(readBytes(files, file));
    return [
      text.length > MAX_INSTRUCTION_CHARS ? `${head(text, MAX_INSTRUCTION_CHARS)}\n[Read the rest in ${file}]` : text,
    ];
  } catch (error) {
    return [`[${basename(file)} cannot be read: ${messageOf(error)}]`];
  }
}

function pullTemplate(files: Files, root: string): string | undefined {
  const names = [
    'pull_request_template.md',
    'PULL_REQUEST_TEMPLATE.md',
    'pull_request_template.txt',
    'PULL_REQUEST_TEMPLATE',
  ];
  const paths = ['.forgejo', '.gitea', '.github', '', 'docs'].flatMap((folder) =>
    names.map((name) => join(root, folder, name)),
  );
  const file = paths.find((path) => existsSync(path) && statSync(path).isFile());
  return (file && readGuide(files, file)[0]?.trim()) || undefined;
}

function allowances(ticketContext: TicketContext, { reach }: Files): Place['allowed'] {
  const { policy, who } = ticketContext;
  const hosts = abridgeHosts(reach.hosts);
  if (isForOutsider(who)) return { hosts };
  const secrets = policy.secrets.map(
    ({ name, hosts: at, ask }) => `${name}, at ${at.join(', ')}${ask ? ', on request' : ''}`,
  );
  const all = {
    read: policy.read,
    write: policy.write,
    hosts,
    registries: describeRegistries(ticketContext),
    secrets: who.origin === 'requested' ? secrets : [],
  };
  return Object.fromEntries(Object.entries(all).filter(([, items]) => items.length > 0));
}

export async function describePlace(ticketContext: TicketContext, files: Files): Promise<Place> {
  const { disk, policy, workdir } = ticketContext;
  const { folder, clone } = workdir;
  const projects = [...new Set([clone?.root ?? folder, folder])];
  const instructions = projects.flatMap((project) => readGuide(files, join(project, 'AGENTS.md'))).join('\n\n');
  const skills = listSkills(files, projects.toReversed(), disk.skillsFolder);
  return {
    type: workdir.type,
    folder,
    ...(clone?.repo ? { repo: clone.repo } : { source: clone?.source }),
    remotes: clone && !clone.repo ? await remotesOf(clone.source) : undefined,
    branch: clone?.branch,
    notes: workdir.notes,
    ...(await overviewOf(files, policy)),
    system: `${type()} ${arch()}`,
    sandbox: policy.sandbox,
    allowed: policy.sandbox === 'on' ? allowances(ticketContext, files) : undefined,
    instructions: instructions || undefined,
    pullTemplate: clone && pullTemplate(files, clone.root),
    skills: skills.length > 0 ? skills : undefined,
  };
}
