import { randomUUID } from 'node:crypto';
import pTimeout from 'p-timeout';
import { type Client, patiently } from './api.js';
import { type OutputOptions, print } from './output.js';
import { followThread, textFrom } from './send.js';

const NEWEST_INCIDENTS = '50';
const SILENCE_MS = 20_000;

export async function ask(client: Client, words: string[], { json = false }: OutputOptions): Promise<void> {
  const question = { text: await textFrom(words), id: randomUUID() };
  const { thread, trigger } = await patiently(() => client.askWatchdog(question), 2);
  const answered = followThread(client, thread, trigger, json);
  await pTimeout(answered, {
    milliseconds: SILENCE_MS,
    fallback() {
      console.error('No answer yet. The question is saved, and waits if the Watchdog or Temporal is not running.');
      return answered;
    },
  });
}

export async function incidents(client: Client, options: OutputOptions & { all?: boolean }): Promise<void> {
  const { items } = await client.incidents(options.all ? { limit: NEWEST_INCIDENTS } : { state: 'open' });
  const { patrolledAt, everyMs } = await client.watchdog();
  const lastPatrol = patrolledAt
    ? `The last patrol was at ${patrolledAt.slice(0, 19)}Z.`
    : 'There has been no patrol yet.';
  print(
    items.toReversed(),
    options,
    `${options.all ? 'There are no incidents.' : 'No incident is open.'} ${everyMs === null ? 'Patrols are off.' : lastPatrol}`,
    ({ id, openedAt, state, kind, text, evidence, repairs }) =>
      [
        `${id}  ${openedAt.slice(0, 19)}Z  ${state.padEnd(9)}  ${kind}`,
        text,
        ...evidence,
        ...repairs.map((repair) => `I ${repair.text}.`),
      ].join('\n    '),
  );
  if (items.some(({ state, acknowledgedBy }) => state === 'escalated' && acknowledgedBy === null)) process.exitCode = 1;
}
