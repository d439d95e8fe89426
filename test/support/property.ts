import fc from 'fast-check';

/** Seeded, so that a failure shows on every run and not on one in a hundred. */
export function check<T>(property: fc.IProperty<T>, numRuns = 200): void {
  fc.assert(property, { seed: 7400, numRuns });
}
