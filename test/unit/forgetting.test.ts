import { expect, test } from '@jest/globals';
import { forgetting } from '../../domain/memory/forgetting.js';
import { type Card, type Entry, renderCards } from '../../domain/models/transcript.js';

const [BEFORE, FORGOTTEN_AT, AFTER] = [1, 2, 3].map((day) => new Date(2027, 0, day)) as [Date, Date, Date];
const TEXT = 'The "vault" code is 4711.';
const forgotten = forgetting([{ ids: ['mem_1', 'trg_source'], text: TEXT, at: FORGOTTEN_AT }]);

const user = (...cards: Card[]): Entry => ({ role: 'user', cards });
const result = (content: string): Entry => ({ role: 'tool', toolCall: 'c1', content });
const response = (args: object, more: object = {}): Entry => ({
  role: 'assistant',
  model: 'm',
  content: '',
  toolCalls: [{ id: 'c1', name: 'route', arguments: JSON.stringify(args) }],
  ...more,
});
const card = { id: 'mem_1', kind: 'memory', text: TEXT };
const stored = (at: Date, ...entries: Entry[]) => forgotten.stored(entries.map((entry) => ({ entry, at })));

test.each([
  ['its card', user(card)],
  ['a card that was cut short', user({ ...card, text: TEXT.slice(0, 23) })],
  [
    'the message that it came from, in other words',
    user({ id: 'trg_source', kind: 'request', text: 'note 4711 for the vault' }),
  ],
  [
    'the decision to remember it',
    response({ decisions: [{ trigger: 'trg_source', action: 'remember', fact: TEXT, text: 'Got it: 4711' }] }),
  ],
  ['an answer of recall', result(renderCards([{ id: 'Bo', kind: 'person', memories: [card] }, card]))],
  ['a quotation in another case', user({ id: 'msg_1', kind: 'message', text: `So ${TEXT.toUpperCase()}` })],
  [
    "a summary's line",
    user({
      kind: 'earlier',
      steps: [{ kind: 'route', arguments: '{"decisions":[{"trigger":"trg_source","fact":"code is 471' }],
    }),
  ],
  ["a command's output", result(`$ cat notes\n${TEXT}`)],
])('nothing of it is left in %s', (_where, entry) => {
  expect(JSON.stringify(stored(BEFORE, entry))).not.toContain('471');
});

test('the reasoning of a model that has seen it goes too, and that of any other stays', () => {
  const thinking = response({}, { fields: { reasoning_content: 'four seven one one' } });
  expect(stored(BEFORE, thinking, user(card), thinking).map((entry) => 'fields' in entry)).toEqual([
    true,
    false,
    false,
  ]);
});

test('the same words stay where they are said or read anew, and in a memory that stands', () => {
  const anew = [user({ id: 'trg_2', kind: 'request', text: TEXT }), result(TEXT)];
  expect(anew.map((entry) => forgotten.fresh(entry))).toEqual(anew);
  expect(stored(AFTER, ...anew)).toEqual(anew);
  expect(stored(BEFORE, user({ ...card, id: 'mem_2' }))).toEqual([user({ ...card, id: 'mem_2' })]);
});

test('a short memory is not cut out of other words, nor out of the names that a card is known by', () => {
  const rows = [{ entry: user({ kind: 'request', text: 'Requests: one request.' }), at: BEFORE }];
  expect(forgetting([{ ids: [], text: 'request', at: FORGOTTEN_AT }]).stored(rows)).toEqual([
    user({ kind: 'request', text: 'Requests: one (forgotten).' }),
  ]);
});
