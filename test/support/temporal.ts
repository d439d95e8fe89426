/** What Temporal shows of an instance. */
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter, tsToMs } from '@temporalio/common';
import { scratch } from './files.js';
import { until } from './wait.js';

export const KEYWORD = 2;
export const ATTRIBUTES = ['TicketStatus', 'TicketWaitsFor', 'TicketMachine', 'TicketOrigin'];

/** Uses up the ten Keyword attributes that a namespace on an SQL database may have, and returns their names. */
export async function fillWithKeywords({ connection, options: { namespace } }: Client): Promise<string[]> {
  const names = Array.from({ length: 10 }, (_, n) => `Other${n}`);
  const searchAttributes = Object.fromEntries(names.map((name) => [name, KEYWORD]));
  await (connection as Connection).operatorService.addSearchAttributes({ namespace, searchAttributes });
  return names;
}

/** Waits until a search, as it is typed into the Web UI, finds exactly one run of the Ticket's workflow. */
export async function foundBy(temporal: Client, { id }: { id: string }, search: string): Promise<void> {
  const query = `WorkflowId = 'ticket-${id}' AND ${search}`;
  await until(`one run with ${query}`, async () => (await temporal.workflow.count(query)).count === 1);
}

/** The events of a workflow's run, by default the newest, each with its summary. */
export async function eventsOf(temporal: Client, workflow: string, runId?: string) {
  const { events } = await temporal.workflow.getHandle(workflow, runId).fetchHistory();
  return events!.map((event) => {
    const summary = event.userMetadata?.summary;
    return { ...event, summary: summary && defaultPayloadConverter.fromPayload<string>(summary) };
  });
}

/** The timer that a workflow is waiting on, if there is one, with the time at which it will fire. */
export async function timerOf(temporal: Client, workflow: string) {
  const last = (await eventsOf(temporal, workflow).catch(() => [])).at(-1);
  const timer = last?.timerStartedEventAttributes;
  if (!timer) return undefined;
  return { summary: last.summary, at: tsToMs(last.eventTime) + tsToMs(timer.startToFireTimeout) };
}

/** The clock of the Temporal worker of an instance that has these variables. */
export class WorkerClock {
  private readonly file = join(scratch({ offset: '0' }), 'offset');
  readonly env = {
    NODE_OPTIONS: `--import=${new URL('./shifted-clock.js', import.meta.url).href}`,
    TEST_CLOCK_FILE: this.file,
  };

  setTo(ms: number): void {
    writeFileSync(`${this.file}.next`, String(ms - Date.now()));
    renameSync(`${this.file}.next`, this.file);
  }
}
