import { expect, test } from '@jest/globals';
import { useStore } from '../support/store.js';

const { db, sql } = await useStore();

const TEAM =
  'people: [{ name: Ada, role: owner }, { name: Bo }, { name: Cy }, { name: Di }, { name: Gus, role: guest }]';
const limits = (more = '') => `limits: { dailyTokens: 1000, dailyCost: 10, ${more} }`;

interface Spent {
  by?: string;
  tokens?: number;
  cost?: number;
  speculative?: boolean;
}

/** How the day's budget stands for Ada, for Bo and for the team's Router. */
async function standing(yaml: string, spending: Spent[]): Promise<string[]> {
  await db.transaction((tx) => tx.settings.save(yaml, 'test'));
  const settings = await db.read.settings.current();
  const idOf = (given?: string) => settings.people.find(({ name }) => name === given)?.id;
  await sql('DELETE FROM usage');
  const usage = { model: 'm', input: 0, cached: 0, output: 0, estimated: false, durationMs: 1 };
  for (const { by, tokens = 0, cost = 0, speculative = false } of spending)
    await db.transaction((tx) => tx.usage.record('test', { person: idOf(by), speculative }, usage, { tokens, cost }));
  return Promise.all(
    ['Ada', 'Bo', undefined].map(async (name) => {
      const overrun = await db.read.usage.overrun(settings, { person: idOf(name), speculative: false });
      return overrun ? `${overrun.reserved ? 'reserved' : 'used up'}: ${overrun.limit.en}` : 'free';
    }),
  );
}

const [FREE, TOKENS, MONEY] = ['free', 'reserved: 1,000 tokens', 'reserved: 10.00 in model costs'];
const USED_UP = 'used up: 1,000 tokens';

test.each<[string, Spent[], string[]]>([
  ['below the last fifth, one person may use any amount', [{ by: 'Ada', tokens: 799 }], [FREE, FREE, FREE]],
  ['the last fifth is kept from whoever has had their share', [{ by: 'Ada', tokens: 800 }], [TOKENS, FREE, FREE]],
  [
    'a share is a part for each member, and none for a guest',
    [{ by: 'Ada', tokens: 250 }, { by: 'Bo', tokens: 249 }, { tokens: 301 }],
    [TOKENS, FREE, FREE],
  ],
  ['money is shared in the same way', [{ by: 'Bo', cost: 8 }], [FREE, MONEY, FREE]],
  [
    'a share of money holds nobody up while only tokens are short',
    [{ by: 'Bo', cost: 5 }, { tokens: 900 }],
    [FREE, FREE, FREE],
  ],
  ["speculation is not its overheard author's", [{ by: 'Ada', tokens: 900, speculative: true }], [FREE, FREE, FREE]],
  ['the limit itself holds for everyone', [{ by: 'Ada', tokens: 1000 }], [USED_UP, USED_UP, USED_UP]],
])('%s', async (_, spending, expected) => {
  expect(await standing(`${TEAM}\n${limits()}`, spending)).toEqual(expected);
});

test.each([
  ['a reserve of 0', `${TEAM}\n${limits('dailyReserve: 0')}`],
  ['one member', `people: [{ name: Ada, role: owner }, { name: Gus, role: guest }]\n${limits()}`],
])('with %s, one person may use the whole day', async (_, yaml) => {
  expect(await standing(yaml, [{ by: 'Ada', tokens: 999 }])).toEqual([FREE, FREE, FREE]);
});
