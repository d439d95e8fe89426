/** Everything that a word could have got into, each as one text. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import proto from '@temporalio/proto';
import pMap from 'p-map';
import { OPERATIONS_BY_TOPIC } from '../../../../domain/api/index.js';
import { type Operation, PARAMETER, pathOf } from '../../../../domain/api/operation.js';
import { TICKET_STATUSES } from '../../../../domain/tickets/phase.js';
import type { Agent } from '../../../support/agent.js';
import type { Ask } from '../../../support/model.js';
import { runSql } from '../../../support/sql.js';
import { TOPIC } from './gossip.js';
import { type Context, type SpaceName, TEAM } from './words.js';

export interface Place {
  name: string;
  text: string;
}

const SCHEMAS: Record<SpaceName, string> = { shop: 'public', legal: 'space_legal' };
const AT_ONCE = 4;

/** The first space's schema also has the tables that all spaces share. */
export async function tablesOf({ databaseUrl }: Agent, space: SpaceName): Promise<Place[]> {
  const schema = SCHEMAS[space];
  const tables = await runSql<Place>(databaseUrl, 'SELECT tablename AS name FROM pg_tables WHERE schemaname = $1', [
    schema,
  ]);
  const dumps = tables.map(
    ({ name }) =>
      `SELECT '${schema}.${name}' AS name, coalesce(string_agg(r::text, ' '), '') AS text FROM ${schema}."${name}" r`,
  );
  return runSql(databaseUrl, dumps.join(' UNION ALL '));
}

/** The context in which each Trigger was written or filed. */
export async function contextsOfTriggers({ databaseUrl }: Agent, peer: string): Promise<Map<string, Context>> {
  const queries = Object.entries(SCHEMAS).map(
    ([space, schema]) => `
      SELECT g.id, '${space}' AS space,
        CASE WHEN starts_with(chat, 'peer_') THEN '${peer}' ELSE coalesce(p.name, chat, '${TEAM}') END AS who
      FROM ${schema}.triggers g LEFT JOIN people p ON p.id = g.chat`,
  );
  const rows = await runSql<Context & { id: string }>(databaseUrl, queries.join(' UNION ALL '));
  return new Map(rows.map(({ id, ...context }) => [id, context]));
}

/** The Triggers that a request answers: a batch, a question, or the Mandate of a Ticket at work or under review. */
export function triggersAnsweredBy(ask: Ask): string[] {
  const mandate = ask.allCards.find(({ kind }) => kind === 'mandate');
  if (!mandate) return ask.triggers.map(({ id }) => id!);
  return [(mandate.trigger as string | undefined) ?? (mandate.asked as { id: string }).id];
}

/** The ids that a route's parameter takes, by the first part of its path. Any other route is tried with one of each. */
const PREFIXES: Record<string, string[]> = {
  tickets: ['tkt', 'sub'],
  threads: ['thr'],
  triggers: ['trg'],
  jobs: ['job'],
  approvals: ['apr'],
  files: ['file'],
  a2a: ['file'],
  memories: ['mem'],
  incidents: ['inc'],
};

function valuesFor({ path }: Operation, ids: string[]): readonly string[] {
  if (path.includes('{status}')) return TICKET_STATUSES;
  const prefixOf = (id: string) => id.split('_')[0]!;
  const wanted = PREFIXES[path.split('/')[1]!];
  if (wanted) return ids.filter((id) => wanted.includes(prefixOf(id)));
  return [...new Map(ids.map((id) => [prefixOf(id), id])).values()];
}

/** What every declared route that reads answers to this token, for each of these ids. The stream of events has no end. */
export function answersTo(agent: Agent, token: string, ids: string[], space?: SpaceName): Promise<Place[]> {
  const paths = Object.values(OPERATIONS_BY_TOPIC)
    .flatMap((topic) => Object.values(topic))
    .filter(({ method, answerType }) => method === 'GET' && answerType !== 'text/event-stream')
    .flatMap((operation) => {
      const path = pathOf(operation);
      const filled = path.includes('{')
        ? valuesFor(operation, ids).map((each) => path.replace(PARAMETER, each))
        : [path];
      const queries = [{}, ...(operation.query?.shape.q ? [{ q: TOPIC }] : [])];
      return filled.flatMap((each) =>
        queries.map(
          (query) => `${each}?${new URLSearchParams({ limit: '1000', ...query, ...(space && { space }) }).toString()}`,
        ),
      );
    });
  const read = async (name: string) => ({ name, text: await (await agent.request(name, {}, token)).text() });
  return pMap(paths, read, { concurrency: AT_ONCE });
}

export function logsOf({ home, process: { output } }: Agent): Place[] {
  const folder = join(home, 'logs');
  const files = readdirSync(folder).map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8') }));
  return [...files, { name: 'what start printed', text: output }];
}

/** Every run that has been open since then, in the bytes that Temporal keeps, and every Schedule. */
export async function keptByTemporal({ temporal: { workflow, schedule } }: Agent, since: Date): Promise<Place[]> {
  const readRun = async ({ workflowId, runId, closeTime }: { workflowId: string; runId: string; closeTime?: Date }) => {
    if (closeTime && closeTime < since) return [];
    const history = await workflow.getHandle(workflowId, runId).fetchHistory();
    const bytes = proto.temporal.api.history.v1.History.encode(history).finish();
    return [{ name: `the workflow ${workflowId}`, text: `${workflowId} ${Buffer.from(bytes).toString()}` }];
  };
  const readSchedule = async ({ scheduleId }: { scheduleId: string }) => ({
    name: `the Schedule ${scheduleId}`,
    text: JSON.stringify(await schedule.getHandle(scheduleId).describe()),
  });
  return [
    ...(await pMap(workflow.list(), readRun, { concurrency: AT_ONCE })).flat(),
    ...(await pMap(schedule.list(), readSchedule, { concurrency: AT_ONCE })),
  ];
}
