import { describe, expect, test } from '@jest/globals';
import type { Card } from '../../domain/models/transcript.js';
import { type Said, useAgent } from '../support/agent.js';
import { addHistory } from '../support/history.js';
import { route, tool } from '../support/model.js';

const agent = useAgent();

const note = (text: string, more: object = {}) => agent.say(text, { thread: 'notes', addressed: false, ...more });
const search = async (query: string) =>
  (await agent.list<Said>(`/search?q=${encodeURIComponent(query)}`)).map(({ text }) => text);
const cardsIn = (result = '') => result.split('\n').map((line) => JSON.parse(line) as Card);

describe('search', () => {
  test.each([
    ['CAFE creme', 'Le café-crème est prêt'],
    ['deployments failing', 'the deploy failed again'],
    ['run', 'it keeps running'],
    ['stopping queries', 'please stop that query'],
    ['Häuser strasse', 'Das Haus an der Straße'],
    ['ошибками', 'Нашли ошибки в отчёте'],
    ['facturación', 'las facturas no salen'],
    ['talossamme', 'iso talo'],
    ['登录', '用户无法登录系统'],
    ['统', '用户无法登录系统'],
    ['請求書の件', '昨日請求書を送りました'],
    ['ｻｰﾊﾞｰ', 'サーバーが落ちた'],
    ['데이터베이스', '데이터베이스를 옮겼습니다'],
    ['format date', 'formatDate is off by one'],
    ['4be91c07', 'broken since 4be91c07aa13f'],
  ])('%j finds %j', async (query, text) => {
    await note(text, { id: text });
    expect((await search(query))[0]).toBe(text);
  });

  test('the best match comes first, however old, and no word is required', async () => {
    const best = 'the quokka importer drops umlauts';
    for (const text of [best, 'a quokka', 'the importer is slow', 'the importer is fine', 'unrelated'])
      await note(text);
    const found = await search('that quokka importer thing');
    expect(found.slice(0, 2)).toEqual([best, 'a quokka']);
    expect(found).not.toContain('unrelated');
  });

  test.each(["'); DROP TABLE terms; --", 'a:* & !b | (', '\\', '😀', '\u0301', 'x'.repeat(400), '𠮷'])(
    '%j is only text',
    async (query) => {
      await note(`${query} marker`);
      expect(await search(`${query} marker`)).toContain(`${query} marker`);
    },
  );

  test('a hit in a long text shows the place, and recall reads on from there', async () => {
    const { trigger } = await note(`${'lorem ipsum '.repeat(3000)}the axolotl key is 42 ${'dolor '.repeat(3000)}END`);
    const task = await agent.task('look it up');
    const [hit] = cardsIn(await task.use(tool('recall', { query: 'axolotl' })));
    expect(hit).toMatchObject({ id: trigger, text: expect.stringContaining('axolotl key is 42') });
    let [card, rest] = [hit!, ''];
    while (card.more) {
      const offset = Number(/offset: (\d+)/.exec(card.more as string)![1]);
      card = cardsIn(await task.use(tool('recall', { id: trigger, offset })))[0]!;
      rest += String(card.text);
    }
    expect(String(hit!.text) + rest).toMatch(/is 42 (dolor ){3000}END$/);
  });
});

test('each card leads to its neighbours: a message to its Ticket, that to its Job, and a name to a person', async () => {
  const earlier = await agent.task('count the wombats', { thread: 'zoo' });
  await earlier.run('echo seventeen');
  await earlier.finish('Counted.');

  const task = await agent.task('follow the chain');
  const open = async (id: unknown) => cardsIn(await task.use(tool('recall', { id })));
  const [message] = await open(earlier.trigger);
  expect(message).toMatchObject({ after: [{ text: 'Counted.' }], tickets: [{ id: earlier.id }] });
  const [ticket, job] = await open(earlier.id);
  expect(ticket).toMatchObject({ status: 'done', lastReport: 'Counted.', threads: [earlier.thread] });
  expect(await open(job!.id)).toMatchObject([{ command: 'echo seventeen', result: 'Exit code 0.\nseventeen\n' }]);
  expect(await open('ada')).toMatchObject([{ id: 'Ada', kind: 'person', role: 'owner', tickets: [{ id: task.id }] }]);
});

test('a stopped Ticket leaves a summary too, and a resumed one replaces its own', async () => {
  const stopped = await agent.task('polish the narwhal');
  await stopped.say('stop');
  const resumed = await agent.task('feed the pangolin');
  await resumed.finish('Gave it ants.');
  await resumed.say('more');
  await resumed.finish('Gave it termites.');

  const summaries = async (query: string) =>
    (await agent.list<Said & { kind: string }>(`/search?q=${query}`)).filter(({ kind }) => kind === 'ticket');
  expect(await summaries('narwhal')).toMatchObject([{ id: stopped.id, text: 'polish the narwhal\nstopped' }]);
  expect(await summaries('pangolin')).toMatchObject([{ id: resumed.id, text: expect.stringContaining('termites') }]);
});

test("the Router looks into a person's chat only to answer them there", async () => {
  const secret = await agent.say('my dentist is on Tuesday', { addressed: false });
  agent.model.holdRouter = true;
  for (const [from, sees] of [
    [{ author: 'Bo' }, false],
    [{ author: 'Bo', thread: 'team' }, false],
    [{ thread: 'team' }, false],
    [{}, true],
  ] as const) {
    const { trigger } = await agent.say('when is that appointment?', from);
    (await agent.model.next('router')).reply(
      tool('recall', { query: 'dentist' }),
      tool('recall', { id: secret.trigger }),
    );
    const ask = await agent.model.next('router');
    expect(ask.results.map((result) => result.includes('Tuesday'))).toEqual([sees, sees]);
    ask.reply(route({ trigger, action: 'reply', text: 'ok' }));
  }
});

test('from a vague mention, the Router reaches the result of a task that ended 10,000 messages ago', async () => {
  const old = await agent.task('the invoice export times out for large customers, please fix it', {
    thread: 'billing',
  });
  await old.finish('An index was missing on order_lines. It now takes 2 s.');
  await addHistory(agent, 10_000);
  for (const text of ['who approves invoices?', 'export the slides please', 'that was slow']) await note(text);

  agent.model.holdRouter = true;
  const question = 'what came of that thing with exporting invoices for a customer?';
  const { trigger, thread } = await agent.say(question, { thread: 'elsewhere' });
  // The script passes the words on as they came, so that the ranking does all the work.
  (await agent.model.next('router')).reply(tool('recall', { query: question }));
  const second = await agent.model.next('router');
  const best = cardsIn(second.results[0]).find(({ id }) => id !== trigger);
  expect(best).toMatchObject({ id: old.id, kind: 'ticket' });
  second.reply(route({ trigger, action: 'reply', text: best?.lastReport }));
  expect(await agent.allSaid(thread)).toEqual(['An index was missing on order_lines. It now takes 2 s.']);
});
