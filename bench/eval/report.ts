/** The figures of a run, as Markdown. */
import { CASES, KINDS, type RoutingCase, SPLITS, TASKS } from './cases.js';
import type { Coded, Result, Routed, Spent } from './results.js';
import { ALWAYS_IGNORE, score, type Score } from './score.js';

type Row = RoutingCase & { result: Routed };

const GROUPS: [string, (row: Row) => boolean][] = [
  ['all', () => true],
  ...[...KINDS, 'English', 'Chinese'].map((name): [string, (row: Row) => boolean] => [
    name,
    ({ kind, language }) => name === kind || name === language,
  ]),
];

const MEASURES: [string, keyof Score, (row: Row) => boolean][] = [
  ...GROUPS.map(([name, holds]): [string, keyof Score, typeof holds] => [`Right: ${name}`, 'right', holds]),
  ['Unwanted interjections', 'interjected', () => true],
  ['Missed requests', 'missed', () => true],
];

function share(flags: (boolean | undefined)[]): string {
  const of = flags.filter((flag) => flag !== undefined).length;
  const count = flags.filter(Boolean).length;
  return of === 0 ? '-' : `${count}/${of} (${Math.round((100 * count) / of)}%)`;
}

function table(rows: string[][]): string {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => row[column]!.length)));
  const lines = rows.toSpliced(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return lines.map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(' | ')} |`).join('\n');
}

function cost(results: Result[]): string {
  const sum = (field: keyof Spent) => results.reduce((total, { spent }) => total + spent[field], 0);
  const [calls, input, cached, output] = (['calls', 'input', 'cached', 'output'] as const).map((field) =>
    sum(field).toLocaleString('en'),
  );
  const money = sum('cost') > 0 ? `, costing ${sum('cost').toPrecision(3)}` : '';
  return `${calls} model calls, ${input} tokens in (${cached} of them cached) and ${output} out${money}.`;
}

function routing(results: Routed[]): string[] {
  const rows = CASES.flatMap((each) =>
    results.filter(({ id }) => id === each.id).map((result): Row => ({ ...each, result })),
  );
  const lines = MEASURES.map(([name, measure, holds]) => {
    const group = rows.filter(holds);
    const byModel = (some: Row[]) => share(some.map((row) => score(row, row.result)[measure]));
    return [
      name,
      ...SPLITS.map((split) => byModel(group.filter((row) => row.split === split))),
      byModel(group),
      share(group.map((row) => score(row, ALWAYS_IGNORE)[measure])),
    ];
  });
  return [
    `Routing with ${results[0]!.model}: ${rows.length} of ${CASES.length} cases.`,
    table([['', 'Tuning', 'Held out', 'Both', 'Always ignore'], ...lines]),
    `No valid decision: ${share(rows.map(({ result }) => !result.decided))}.\n${cost(results)} Always ignoring costs nothing.`,
  ];
}

function coding(results: Coded[]): string[] {
  const lines = [
    `The check passes on the delivered branch: ${share(results.map(({ delivered }) => delivered))}.`,
    `It passes in the Worker's folder, committed or not: ${share(results.map(({ solved }) => solved))}.`,
    `Reported done though it fails there: ${share(results.map(({ ending, solved }) => ending === 'done' && !solved))}.`,
    `Cut off: ${share(results.map(({ ending }) => ending === 'cut off'))}.`,
    cost(results),
  ];
  return [`Coding with ${results[0]!.model}: ${results.length} of ${TASKS.length} tasks.`, lines.join('\n')];
}

export function describeResults(results: Result[]): string {
  const routed = results.filter((each) => each.type === 'case');
  const coded = results.filter((each) => each.type === 'task');
  return [...(routed.length > 0 ? routing(routed) : []), ...(coded.length > 0 ? coding(coded) : [])].join('\n\n');
}
