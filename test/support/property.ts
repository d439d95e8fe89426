import fc from 'fast-check';

/** Seeded, so that a failure shows on every run and not on one in a hundred. */
export function check<T>(property: fc.IProperty<T>, numRuns = 200): void {
  fc.assert(property, { seed: 7400, numRuns });
}

/** Text from a word to several pages long, with what JSON must escape and what UTF-16 must pair. */
export const prose = fc
  .tuple(
    fc.string({ unit: fc.constantFrom(...'ab "\\\n\u2028é中😀'), minLength: 1 }),
    fc.constantFrom(1, 1, 10, 100, 1000),
  )
  .map(([text, times]) => text.repeat(times));
