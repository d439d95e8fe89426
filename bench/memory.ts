/** Reads Linux's /proc. PSS shares out the pages that several processes map, so it adds up; RSS counts them in each. */
import { readFileSync } from 'node:fs';
import { descendants } from '../test/support/processes.js';
import { print } from './report.js';

function megabytes(pid: number) {
  const rollup = readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8');
  const field = (name: string) => Number(new RegExp(`^${name}: +(\\d+)`, 'm').exec(rollup)?.[1] ?? 0) / 1024;
  return { pss: field('Pss'), rss: field('Rss') };
}

const partOf = (command: string) =>
  / start-dev /.test(command)
    ? 'temporal'
    : (/ (database|api|worker|watchdog|daemon)( |$)|(runner)\.js/.exec(command)?.findLast((name) => name?.trim()) ??
      'commands');

/** Of `start` and every process below it. */
export function printMemory(name: string, start: number): void {
  const processes = [
    { part: 'start', ...megabytes(start) },
    ...descendants(start).map(({ pid, command }) => ({ part: partOf(command), ...megabytes(pid) })),
  ];
  const sum = (field: 'pss' | 'rss', only?: string) =>
    Math.round(processes.reduce((total, each) => total + (only && each.part !== only ? 0 : each[field]), 0));
  const parts = [...new Set(processes.map(({ part }) => part))].map((part) => `${part} ${sum('pss', part)}`);
  print(name, `${sum('pss')} MB PSS (${parts.join(', ')}), ${sum('rss')} MB RSS`);
}
