import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fitCards, spill } from '../../domain/models/card-budget.js';
import { type Card, estimateTokens, renderCards } from '../../domain/models/transcript.js';
import { check, prose } from '../support/property.js';

const source = fc.record({
  whole: prose,
  shown: fc.integer({ min: 10, max: 16_000 }),
  before: fc.array(prose, { maxLength: 6 }),
});
const sources = fc.array(source, { minLength: 1, maxLength: 6 });

function cardOf({ whole, shown, before }: { whole: string; shown: number; before: string[] }, n: number): Card {
  const [text, rest] = spill(`trg_${n}`, whole, shown);
  return {
    id: `trg_${n}`,
    kind: 'request',
    text,
    ...rest,
    before: before.map((said) => ({ id: 'msg_1', kind: 'message', text: said })),
  };
}

/** Room for a card's ids and the shortest cut of its text, at six bytes of JSON a character. */
const TOKENS_PER_BARE_CARD = 90;

test('cards fit any budget that holds their ids, one to a line, and none is left out', () => {
  check(
    fc.property(sources, fc.nat(8000), (given, spare) => {
      const budget = given.length * TOKENS_PER_BARE_CARD + spare;
      const fitted = fitCards(given.map(cardOf), budget);
      expect(estimateTokens(fitted)).toBeLessThanOrEqual(budget);
      const lines = renderCards(fitted).split(/[\n\r\u0085\u2028\u2029]/);
      expect(lines.map((line) => (JSON.parse(line) as Card).id)).toEqual(given.map((_, n) => `trg_${n}`));
    }),
  );
});

test('whatever is cut is counted, and recall goes on exactly where the card stops', () => {
  check(
    fc.property(sources, fc.nat(4000), (given, budget) => {
      fitCards(given.map(cardOf), budget).forEach(
        ({ text, more, charactersLeft = 0, before, beforeLeftOut = 0 }, n) => {
          const { whole, before: neighbours } = given[n]!;
          const rest = more ? whole.slice(Number(/offset: (\d+)/.exec(more as string)![1])) : '';
          expect(String(text) + rest).toBe(whole);
          expect(String(text).isWellFormed()).toBe(true);
          expect(charactersLeft).toBe(rest.length);
          expect((before as Card[]).length + Number(beforeLeftOut)).toBe(neighbours.length);
        },
      );
    }),
  );
});

test('cards that fit are left as they are', () => {
  check(
    fc.property(sources, (given) => {
      const cards = given.map(cardOf);
      expect(fitCards(cards, estimateTokens(cards))).toEqual(cards);
    }),
  );
});
