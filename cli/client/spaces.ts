/** Which space a command works in, and the commands that list and delete spaces. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ItemOf } from '../../domain/api/operation.js';
import { SPACES } from '../../domain/api/spaces.js';
import { Refusal } from '../../domain/errors.js';
import { sameName } from '../../domain/people/people.js';
import type { Environment } from '../../runtime/environment.js';
import { withQuestions } from '../questions.js';
import { type Client, createClient, Forbidden, patiently, POLL_MS, Unreachable } from './api.js';
import { type OutputOptions, print } from './output.js';
import { stripControls } from './terminal.js';

export type ListedSpace = ItemOf<typeof SPACES.listSpaces>;

const spacesOf = async (client: Client, holding?: string) =>
  (await client.call(SPACES.listSpaces, { query: { holding } })).items;

/** A bridge may not list spaces, and the command's own requests say what else is wrong. */
export function openSpacesOf(client: Client, holding?: string): Promise<ListedSpace[]> {
  return spacesOf(client, holding).then(
    (spaces) => spaces.filter(({ deleting }) => !deleting),
    (error: unknown) => {
      if (error instanceof Forbidden || error instanceof Unreachable) return [];
      throw error;
    },
  );
}

/**
 * A client for the space that was named, or else for the one that holds `about`, which is an id or a Thread's key. Uploads,
 * lists and event streams name no id, so the server could not tell by itself where they belong.
 */
export async function clientFor(env: Environment, about?: string): Promise<Client> {
  if (env.SUPER_AGENT_SPACE || !about) return createClient(env, env.SUPER_AGENT_SPACE);
  const [holder] = await openSpacesOf(createClient(env), about);
  return createClient(env, holder?.name);
}

/** Says which space is shown. Someone who has no other is told nothing. */
export function describeChoice(spaces: ListedSpace[]): string | undefined {
  const current = spaces.find((space) => space.current);
  const others = spaces.filter((space) => space !== current && !space.closed).map(({ name }) => name);
  if (!current || others.length === 0) return undefined;
  return stripControls(`${current.name}${current.closed ? ' (closed)' : ''}; use --space for ${others.join(', ')}`);
}

export async function listSpaces(client: Client, options: OutputOptions): Promise<void> {
  print(
    await spacesOf(client),
    options,
    'You are in no space, or settings list none.',
    ({ name, people, closed, deleting }) => {
      const state = deleting ? 'being deleted' : closed ? 'closed' : people.join(', ') || 'no members';
      return `${name.padEnd(16)} ${state}`;
    },
  );
}

async function confirmDeletion(name: string): Promise<void> {
  console.log(
    stripControls(
      `This stops the work of ${name}, and deletes all its Threads, Tickets, memories, files and machines for good. "super-agent space export" keeps a copy.`,
    ),
  );
  const typed = await withQuestions((ask) => ask.text('Type its name to delete it'));
  if (!sameName(typed, name)) throw new Refusal('That is not its name, so nothing was deleted.');
}

export async function deleteSpace(
  client: Client,
  given: string,
  { yes, json }: OutputOptions & { yes?: boolean },
): Promise<void> {
  const isMeant = ({ name }: ListedSpace) => sameName(name, given);
  if (!yes) {
    // For a name that means no closed space, the server says why it deletes nothing.
    const known = (await spacesOf(client)).find(isMeant);
    if (known?.closed && !known.deleting) await confirmDeletion(known.name);
  }
  const { name, finished } = await client.call(SPACES.deleteSpace, { params: { name: given } });
  if (!finished && !json) console.error(stripControls(`Deleting ${name}. That goes on if you leave.`));
  const isUnderWay = async () => (await spacesOf(client)).some((space) => space.deleting && isMeant(space));
  while (await patiently(isUnderWay)) await sleep(POLL_MS);
  console.log(json ? JSON.stringify({ name, finished: true }) : stripControls(`${name} is deleted.`));
}
