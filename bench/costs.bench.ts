/** What a Trigger, a step and a Ticket cost, for the sizing guide. The model is a script that answers at once. */
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import proto from '@temporalio/proto';
import { tsToMs } from '@temporalio/common';
import type { Agent } from '../test/support/agent.js';
import { runSql } from '../test/support/sql.js';
import { flood } from './flood.js';
import { InstantModel } from './instant.js';
import { askAll, listing, numberFrom, PATIENCE_MS, range, useOrganisations } from './organisation.js';
import { processorByPart, processorOfServer, since, total } from './parts.js';
import { percentile, printRow, repeat } from './report.js';

const { HistoryEvent } = proto.temporal.api.history.v1;
type Event = proto.temporal.api.history.v1.IHistoryEvent;

const PEOPLE = { few: 50, many: 5000 };
const COUNTS = { ignored: 500, requests: 50, steps: 80, tickets: 20 };
/** A person's Router ends ten seconds after its last work, and that is part of the cost. */
const ROUTERS_END_MS = 11_000;

const PARTS = {
  API: ['api'],
  'Temporal worker': ['worker'],
  'Daemon and runner': ['daemon', 'runner', 'commands'],
  '`start` and Watchdog': ['start', 'watchdog'],
  PostgreSQL: ['postgres'],
  "Temporal's dev server": ['temporal'],
};

const newOrganisation = useOrganisations();

/** What a workflow or a client has asked Temporal to do. The other events record how that went. */
const isAction = (event: Event) =>
  event.workflowExecutionStartedEventAttributes ??
  event.workflowExecutionSignaledEventAttributes ??
  event.activityTaskScheduledEventAttributes ??
  event.timerStartedEventAttributes ??
  event.startChildWorkflowExecutionInitiatedEventAttributes ??
  event.upsertWorkflowSearchAttributesEventAttributes;

async function allEvents({ temporal }: Agent): Promise<Event[]> {
  const events = [];
  for await (const { workflowId, runId } of temporal.workflow.list())
    events.push(...(await temporal.workflow.getHandle(workflowId, runId).fetchHistory()).events!);
  return events;
}

/** Tables and indexes, without the rows that updates have left behind. */
async function storedBytes(agent: Agent): Promise<number> {
  const tables = 'SELECT relid::regclass::text AS name FROM pg_stat_user_tables';
  const names = (await runSql<{ name: string }>(agent.databaseUrl, tables)).map(({ name }) => name);
  await runSql(agent.databaseUrl, `VACUUM FULL ${names.join()}`);
  return numberFrom(agent, 'SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables');
}

test(
  'costs',
  async () => {
    const { agent, postgres } = await newOrganisation(PEOPLE.few);
    await runSql(agent.databaseUrl, 'CREATE EXTENSION pg_stat_statements');
    const model = new InstantModel(agent);
    const processor = () => processorByPart(agent).set('postgres', processorOfServer(postgres.pid()));
    // The second condition leaves out this benchmark's own polling.
    const statementsSoFar = () =>
      numberFrom(
        agent,
        "SELECT sum(calls) FROM pg_stat_statements WHERE query NOT LIKE 'SELECT count(*) FROM outbox%'",
      );

    async function measure(count: number, work: () => Promise<unknown>) {
      const [bytesBefore, statementsBefore] = [await storedBytes(agent), await statementsSoFar()];
      const [began, processorBefore] = [Date.now(), processor()];
      await work();
      const [ended, millis] = [Date.now(), since(processorBefore, processor())];
      const statements = (await statementsSoFar()) - statementsBefore;
      return { count, began, ended, millis, statements, bytes: (await storedBytes(agent)) - bytesBefore };
    }
    const untilRoutersEnd = (work: Promise<unknown>) => work.then(() => sleep(ROUTERS_END_MS));
    const ignored = () => flood(agent, 100, COUNTS.ignored / 100);
    const tickets = (count: number) =>
      repeat(count, async () => (await agent.hears((await model.task([])).thread, 'Finished.')).length);

    async function perMessage(label: string) {
      const toModel = percentile(await repeat(20, (n) => model.latencyOf(`${label} ${n}?`)), 0.5);
      const { millis, count } = await measure(COUNTS.ignored, ignored);
      return { toModel, processor: total(millis) / count };
    }

    await Promise.all([ignored(), askAll(agent, range(COUNTS.requests)), model.steps(COUNTS.steps / 2), tickets(5)]);
    await sleep(ROUTERS_END_MS);
    const few = await perMessage('Among few');
    await agent.configure(listing(PEOPLE.many));
    // Each part reads the new settings once.
    await model.steps(1);
    const many = await perMessage('Among many');

    await sleep(ROUTERS_END_MS);
    const units = [
      await measure(COUNTS.ignored, ignored),
      await measure(COUNTS.requests, () => untilRoutersEnd(askAll(agent, range(COUNTS.requests, PEOPLE.few)))),
      await measure(COUNTS.steps, () => model.steps(COUNTS.steps)),
      await measure(COUNTS.tickets, () => tickets(COUNTS.tickets)),
    ];
    expect(await numberFrom(agent, "SELECT count(*) FROM tickets WHERE status <> 'done'")).toBe(0);

    type Unit = (typeof units)[number];
    const events = await allEvents(agent);
    const eventsOf = ({ began, ended }: Unit) =>
      events.filter(({ eventTime }) => tsToMs(eventTime) >= began && tsToMs(eventTime) < ended);
    const sum = (numbers: number[]) => numbers.reduce((all, each) => all + each, 0);
    const figure = (value: number) => value.toFixed(value < 10 ? 1 : 0);
    const row = (name: string, of: (unit: Unit) => number) =>
      printRow(name, ...units.map((unit) => figure(of(unit) / unit.count)));

    printRow('For each', 'Ignored Trigger', 'Answered request', 'Tool step', 'Ticket');
    for (const [name, parts] of Object.entries(PARTS))
      row(`${name}, ms`, ({ millis }) => sum(parts.map((part) => millis.get(part) ?? 0)));
    row('All processor time, ms', ({ millis }) => total(millis));
    row('SQL statements', ({ statements }) => statements);
    row('Stored in PostgreSQL, KB', ({ bytes }) => bytes / 1000);
    row('Temporal actions', (unit) => eventsOf(unit).filter(isAction).length);
    row('History events', (unit) => eventsOf(unit).length);
    row('History, KB', (unit) => sum(eventsOf(unit).map((event) => HistoryEvent.encode(event).finish().length)) / 1000);

    printRow('People in settings', '50', '5,000');
    printRow('Message to first model request', ...[few, many].map(({ toModel }) => `${figure(toModel)} ms`));
    printRow('Processor time for an ignored Trigger', ...[few, many].map((each) => `${figure(each.processor)} ms`));
  },
  PATIENCE_MS,
);
