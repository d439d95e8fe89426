/** Where an instance's memory and processor time go, by part. Reads Linux's /proc. */
import { readFileSync } from 'node:fs';
import type { Agent } from '../test/support/agent.js';
import { descendants } from '../test/support/processes.js';
import { print } from './report.js';

/** The unit of the times in /proc. */
const TICK_MS = 10;

const partOf = (command: string) =>
  / start-dev /.test(command)
    ? 'temporal'
    : (/ (database|api|worker|watchdog|daemon)( |$)|(runner)\.js/.exec(command)?.findLast((name) => name?.trim()) ??
      'commands');

type ByPart = Map<string, number>;

/** Adds up a figure over a process, such as `start`, and every process below it. */
function below(root: number, measure: (pid: number) => number): ByPart {
  const sums: ByPart = new Map([['start', measure(root)]]);
  for (const { pid, command } of descendants(root)) {
    try {
      sums.set(partOf(command), (sums.get(partOf(command)) ?? 0) + measure(pid));
    } catch (error) {
      // A command that has ended since the listing takes no memory, and its time has gone to its parent.
      if (!['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code!)) throw error;
    }
  }
  return sums;
}

const byPart = ({ process: { child } }: Agent, measure: (pid: number) => number) => below(child.pid!, measure);

export const total = (sums: ByPart): number => [...sums.values()].reduce((sum, each) => sum + each);

export const since = (before: ByPart, now: ByPart): ByPart =>
  new Map([...now].map(([part, sum]) => [part, sum - (before.get(part) ?? 0)]));

const describe = (sums: ByPart, unit: string, digits = 0) =>
  `${total(sums).toFixed(digits)} ${unit} (${[...sums].map(([part, sum]) => `${part} ${sum.toFixed(digits)}`).join(', ')})`;

const megabytes = (field: 'Pss' | 'Rss') => (pid: number) =>
  Number(new RegExp(`^${field}: +(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0) /
  1024;

/** PSS shares out the pages that several processes map, so it adds up; RSS counts them in each. */
export function printMemory(name: string, agent: Agent): void {
  const rss = Math.round(total(byPart(agent, megabytes('Rss'))));
  print(name, `${describe(memoryByPart(agent), 'MB PSS')}, ${rss} MB RSS`);
}

/** Its own and its ended children's, in the kernel and out of it. */
function processorMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

export const memoryByPart = (agent: Agent): ByPart => byPart(agent, megabytes('Pss'));
export const memoryOfServer = (pid: number): number => total(below(pid, megabytes('Pss')));
export const processorByPart = (agent: Agent): ByPart => byPart(agent, processorMs);
export const processorOfServer = (pid: number): number => total(below(pid, processorMs));

export function printProcessorSoFar(name: string, agent: Agent): void {
  print(`Processor time ${name}`, describe(processorByPart(agent), 'ms'));
}

/** Does the work, and prints what each of its `count` units took of the processor. */
export async function profiled<T>(unit: string, count: number, agent: Agent, work: () => Promise<T>): Promise<T> {
  const before = processorByPart(agent);
  const result = await work();
  const each = [...since(before, processorByPart(agent))].map(([part, ms]) => [part, ms / count] as const);
  print(`Processor time for each ${unit}`, describe(new Map(each), 'ms', 1));
  return result;
}
