/** The commands that print a list. */
import { MEMORY } from '../../domain/api/memory.js';
import { Refusal } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { localTime } from '../../domain/time.js';
import { type Client, everyPage } from './api.js';
import { type OutputOptions, print, printLog } from './output.js';
import { titleOf } from './show-ticket.js';

const SEARCH_RESULTS = '20';
const NEWEST_TRIGGERS = '50';

const day = (at: string) => at.slice(0, 10);

export async function listTickets(client: Client, options: OutputOptions & { all?: boolean }): Promise<void> {
  print(
    await everyPage((after) => client.tickets({ status: options.all ? undefined : 'open', after })),
    options,
    options.all ? 'There are no Tickets.' : 'No Ticket is open. Add --all to see those that have ended.',
    (ticket) => {
      const { id, status, shared, author, workspaces } = ticket;
      const branch = ticket.branch ?? workspaces?.find((each) => each.branch)?.branch;
      const merged = ticket.merged && (ticket.notMerged ? 'partly merged' : 'merged');
      const marks = [shared && (ticket.private ? `${author}'s` : 'shared'), branch, merged].filter(Boolean);
      return `${id}  ${status.padEnd(7)}  ${oneLine(titleOf(ticket), 70)}${marks.length > 0 ? `  (${marks.join(', ')})` : ''}`;
    },
  );
}

export async function triggers(
  client: Client,
  options: OutputOptions & { kind?: string; policy?: string },
): Promise<void> {
  const { items } = await client.triggers({ kind: options.kind, policy: options.policy, limit: NEWEST_TRIGGERS });
  printLog(
    items,
    options,
    'There are no such Triggers.',
    ({ id, author, text, outcome }) =>
      `${id}  ${author}: ${oneLine(text, 80)}\n    ${oneLine(outcome ?? 'undecided', 1000)}`,
  );
}

export async function search(client: Client, words: string[], options: OutputOptions): Promise<void> {
  const { items } = await client.search(words.join(' '), SEARCH_RESULTS);
  print(
    items,
    options,
    'Nothing was found.',
    ({ id, at, from, text }) => `${id}  ${day(at)}  ${from}: ${oneLine(text, 160)}`,
  );
}

async function remove(
  client: Client,
  list: 'memories' | 'routines',
  id: string,
  { json }: OutputOptions,
): Promise<void> {
  const removed = await client.remove(list, id);
  console.log(json ? JSON.stringify(removed) : `${id} is ${list === 'memories' ? 'forgotten' : 'cancelled'}.`);
}

type MemoryOptions = OutputOptions & Partial<Record<'forget' | 'publish' | 'withdraw' | 'peer', string>>;

function changePublication(client: Client, { publish, withdraw = '', peer }: MemoryOptions) {
  if (!publish) return client.call(MEMORY.withdrawMemory, { params: { id: withdraw }, body: { peer } });
  if (!peer) throw new Refusal('Say to which peer, as in --peer NAME.');
  return client.call(MEMORY.publishMemory, { params: { id: publish }, body: { peer } });
}

export async function memories(client: Client, options: MemoryOptions): Promise<void> {
  if (options.publish || options.withdraw) {
    const memory = await changePublication(client, options);
    const peers = memory.publishedTo.join(', ') || 'no peer';
    return console.log(options.json ? JSON.stringify(memory) : `${memory.id} is published to ${peers}.`);
  }
  if (options.forget) return remove(client, 'memories', options.forget, options);
  print(
    await everyPage(client.memories),
    options,
    'There are no memories.',
    ({ id, at, author, text, publishedTo }) =>
      `${id}  ${day(at)}  ${author}: ${oneLine(text, 1000)}${publishedTo.length > 0 ? `  (published to ${publishedTo.join(', ')})` : ''}`,
  );
}

export async function routines(client: Client, options: OutputOptions & { cancel?: string }): Promise<void> {
  if (options.cancel) return remove(client, 'routines', options.cancel, options);
  print(
    await everyPage(client.routines),
    options,
    'Nothing is scheduled.',
    ({ id, next, timezone, cron, text }) =>
      `${id}  ${localTime(new Date(next), timezone)} ${timezone}  ${cron ?? 'once'}  ${oneLine(text, 70)}`,
  );
}

export async function channels(client: Client, options: OutputOptions): Promise<void> {
  const { items } = await client.sources();
  print(items, options, 'No channel but the HTTP API is set up.', ({ name, problem }) => `${name}: ${problem ?? 'ok'}`);
  if (items.some(({ problem }) => problem)) process.exitCode = 1;
}
