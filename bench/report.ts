import { expect } from '@jest/globals';

/** A benchmark has no threshold: its figures go into docs/performance.md. */
export function print(name: string, figure: string): void {
  process.stdout.write(`${name}: ${figure}\n`);
}

/** Prints a row of a Markdown table, as it goes into the docs. */
export function printRow(...cells: string[]): void {
  process.stdout.write(`| ${cells.join(' | ')} |\n`);
}

export function percentile(values: number[], share: number): number {
  expect(values.length).toBeGreaterThan(0);
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]!;
}

export function printTimings(name: string, millis: number[], shares = [0.5, 0.95]): void {
  const at = (share: number) => `${Math.round(percentile(millis, share))} ms`;
  const spread = shares.map((share) => `p${share * 100} ${at(share)}`).join(', ');
  print(name, `${spread}, max ${at(1)} (n = ${millis.length})`);
}

/** One run after another. Each returns its own figure. */
export async function repeat(runs: number, run: (n: number) => Promise<number>): Promise<number[]> {
  const figures = [];
  for (let n = 0; n < runs; n++) figures.push(await run(n));
  return figures;
}

export async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
