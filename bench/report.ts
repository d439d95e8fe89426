import { expect } from '@jest/globals';

/** Prints a measure's spread. A benchmark has no threshold: its figures go into docs/testing.md. */
export function printTimings(name: string, millis: number[]): void {
  expect(millis.length).toBeGreaterThan(0);
  const sorted = millis.toSorted((a, b) => a - b);
  const at = (share: number) => Math.round(sorted[Math.ceil(share * sorted.length) - 1]!);
  process.stdout.write(`${name}: p50 ${at(0.5)} ms, p95 ${at(0.95)} ms, max ${at(1)} ms (n = ${sorted.length})\n`);
}
