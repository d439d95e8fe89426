import { release } from 'node:os';
import type { Diagnosis } from '../../../domain/operations/diagnosis.js';
import { count, oneLine } from '../../../domain/text.js';
import { VERSION } from '../../../runtime/version.js';
import { type Estimate, money } from './cost.js';
import { type Models, nameOf } from './models.js';
import type { Run } from './ticket.js';

const MAX_DETAIL_CHARS = 1500;

export interface Report {
  version: string;
  node: string;
  system: string;
  models: { router: string; worker: string };
  estimate: Estimate;
  /** By the Ticket and its Router. Absent if the request was never sent. */
  spent?: Run['spent'];
  checks: Diagnosis[];
}

export function reportOf({ router, worker }: Models, rest: Pick<Report, 'estimate' | 'spent' | 'checks'>): Report {
  return {
    version: VERSION,
    node: process.version,
    system: `${process.platform} ${release()} ${process.arch}`,
    models: { router: nameOf(router), worker: nameOf(worker) },
    ...rest,
  };
}

function describeSpending({ calls, input, cached, output, cost }: Run['spent']): string {
  const tokens = `${count(input, 'token')} in (${cached.toLocaleString('en-US')} cached) and ${output.toLocaleString('en-US')} out`;
  return `Used: ${count(calls, 'model call')}, ${tokens}${cost > 0 ? `, costing ${money(cost)}` : ''}.`;
}

export function renderReport({ version, node, system, models, spent, checks }: Report): string {
  const width = Math.max(...checks.map(({ check }) => check.length));
  return [
    `Super-agent ${version}, Node ${node}, ${system}`,
    `Router: ${models.router}. Workers: ${models.worker}.`,
    '',
    ...checks.map(
      ({ outcome, check, detail }) =>
        `${outcome.padEnd(7)}  ${check.padEnd(width)}  ${oneLine(detail, MAX_DETAIL_CHARS)}`,
    ),
    ...(spent ? ['', describeSpending(spent)] : []),
  ].join('\n');
}
