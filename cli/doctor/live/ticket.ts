/** Sends the request to the scratch instance, and gathers what came of it. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { git } from '../../../daemon/repository/git.js';
import type { AnswerOf } from '../../../domain/api/operation.js';
import { TICKETS } from '../../../domain/api/tickets.js';
import type { Tokens } from '../../../domain/models/budgets.js';
import { messageOf } from '../../../domain/errors.js';
import { LOCAL_MACHINE } from '../../../domain/machines/machines.js';
import type { Entry } from '../../../domain/models/transcript.js';
import { inContext } from '../../../domain/messages/contexts.js';
import { AGENT, ROUTER } from '../../../domain/messages/triggers.js';
import { FIRST_SPACE } from '../../../domain/spaces/keys.js';
import type { Environment } from '../../../runtime/environment.js';
import { type Outage, outagesTable } from '../../../store/models/outages.js';
import { settingsTable } from '../../../store/settings/settings.js';
import { sharedUnderLock } from '../../../store/shared-reads.js';
import { type Session, sqlOn } from '../../../store/sql.js';
import { usageTable } from '../../../store/models/usage.js';
import { type Client, createClient, everyPage, type ListedMachine } from '../../client/api.js';
import { withConnection } from '../../database.js';
import { REQUEST, type Task } from './task.js';

/** A busy provider gets this long to recover. */
const OUTAGE_MS = 60_000;
const POLL_MS = 1000;

export interface Run {
  task: Task;
  machine?: ListedMachine;
  /** Why the run was ended before the instance had finished. */
  cutShort?: string;
  /** What the Router decided, in the words of the request's record. */
  routing: string;
  /** What the agent said to the person. */
  said: string[];
  ticket?: AnswerOf<typeof TICKETS.getTicket>;
  transcript: Entry[];
  /** The files that differ on the branch that came back, if one did. */
  changed?: string[];
  spent: Tokens & { calls: number; cost: number };
}

const isLasting = ({ fault, since }: Outage) => fault === 'setup' || Date.now() - since.getTime() > OUTAGE_MS;

/** Returns why it gave up waiting, if it did. */
async function waitForEnd(client: Client, store: Session, thread: string, signal: AbortSignal) {
  while ((await client.thread(thread)).busy) {
    const outages = await outagesTable(store).current();
    const outage = signal.aborted ? outages[0] : outages.find(isLasting);
    if (outage) return outage.problem;
    if (signal.aborted) return messageOf(signal.reason);
    await sleep(POLL_MS);
  }
  return undefined;
}

export function runTicket(env: Environment, task: Task, signal: AbortSignal): Promise<Run> {
  const client = createClient(env);
  // The API tells neither why a model fails nor what the Router has used.
  return withConnection(env, async (connection) => {
    const store = {
      space: FIRST_SPACE,
      sql: sqlOn(connection),
      wake() {},
      redact: String,
      newestSettings: sharedUnderLock(),
    } as Session;
    const { thread, trigger } = await client.send({ id: randomUUID(), text: REQUEST });
    const cutShort = await waitForEnd(client, store, thread, signal);

    const ids = (await client.tickets()).items.map(({ id }) => id);
    const params = { id: ids.at(-1) ?? '' };
    const ticket = params.id ? await client.call(TICKETS.getTicket, { params }) : undefined;
    const transcript = ticket
      ? await everyPage((after) => client.call(TICKETS.getTranscript, { params, query: { after } }))
      : [];
    const diff = ticket?.branch && (await git(task.repository, ['diff', '--name-only', 'main', ticket.branch, '--']));

    const spent = { calls: 0, input: 0, cached: 0, output: 0, cost: 0 };
    const { operator } = await settingsTable(store).current();
    for (const id of [inContext(ROUTER, operator), ...ids]) {
      const own = await usageTable(store).total(id);
      for (const key of ['calls', 'input', 'cached', 'output', 'cost'] as const) spent[key] += Number(own[key]);
    }
    const { items: messages } = await client.threadMessages(thread, trigger);
    return {
      task,
      machine: (await client.machines()).items.find(({ name }) => name === LOCAL_MACHINE),
      cutShort,
      routing: (await client.trigger(trigger)).outcome ?? '',
      said: messages.filter(({ from }) => from === AGENT).map(({ text }) => text),
      ticket,
      transcript,
      changed: typeof diff === 'string' ? diff.split('\n').filter(Boolean) : undefined,
      spent,
    };
  });
}
