import { randomUUID } from 'node:crypto';
import { text as readAll } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { Refusal } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { AGENT } from '../../domain/triggers.js';
import { type Client, Unreachable } from './api.js';
import { inert } from './terminal.js';

export const POLL_MS = 250;

/** Sits out a restart of the server. */
export function patiently<T>(request: () => Promise<T>, retries = 60): Promise<T> {
  return pRetry(request, {
    retries,
    minTimeout: POLL_MS,
    maxTimeout: 1000,
    shouldRetry: (error) => error instanceof Unreachable,
  });
}

export interface SendOptions {
  thread?: string;
  author?: string;
  id?: string;
  wait?: boolean;
  json?: boolean;
}

/** Prints the agent's messages after `trigger` until the Thread is quiet. False if its newest Ticket ended badly. */
async function followThread(client: Client, thread: string, trigger: string, json: boolean): Promise<boolean> {
  for (let after = trigger; ; await sleep(POLL_MS)) {
    // In this order, so that nothing said before the Thread fell quiet is missed.
    const { busy, tickets } = await patiently(() => client.thread(thread));
    const { items, next } = await patiently(() => client.threadMessages(thread, after));
    for (const message of items.filter(({ from }) => from === AGENT))
      console.log(json ? JSON.stringify(message) : inert(message.text));
    after = items.at(-1)?.id ?? after;
    if (!busy && !next) return tickets[0]?.status !== 'failed';
  }
}

export async function send(
  client: Client,
  words: string[],
  { thread, author, id = randomUUID(), wait, json = false }: SendOptions,
): Promise<void> {
  if (words.length === 0 && process.stdin.isTTY) throw new Refusal('Give the message as arguments, or pipe it in.');
  const text = words.length > 0 ? words.join(' ') : await readAll(process.stdin);
  const accepted = await patiently(() => client.send({ text, id, thread, author }), 2);
  if (json) console.log(JSON.stringify(accepted));
  else if (!wait) console.log(`Sent as ${accepted.trigger} in ${accepted.thread}. Add --wait to see the answer here.`);
  if (wait && !(await followThread(client, accepted.thread, accepted.trigger, json))) process.exitCode = 1;
}

export async function listTickets(client: Client, { all, json }: { all?: boolean; json?: boolean }): Promise<void> {
  const tickets = [];
  for (let after: string | null | undefined; after !== null;) {
    const { items, next } = await client.tickets({ status: all ? undefined : 'open', after });
    tickets.push(...items);
    after = next;
  }
  if (json) return console.log(JSON.stringify(tickets));
  if (tickets.length === 0)
    return console.log(all ? 'There are no Tickets.' : 'No Ticket is open. Add --all to see those that have ended.');
  for (const { id, status, goal, branch } of tickets)
    console.log(inert(`${id}  ${status.padEnd(7)}  ${oneLine(goal, 70)}${branch ? `  (${branch})` : ''}`));
}

export async function stopTicket(client: Client, id: string): Promise<void> {
  const { status } = await client.stop(id);
  console.log(status === 'stopped' ? `${id} is stopped.` : `There was nothing to stop: ${id} is ${status}.`);
}
