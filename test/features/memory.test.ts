import { afterEach, expect, test } from '@jest/globals';
import type { Memory } from '../../domain/memory/memories.js';
import { useAgent } from '../support/agent.js';
import { type Ask, tool } from '../support/model.js';
import { OVERHEARING } from '../support/settings.js';

const agent = useAgent({ settings: { ...OVERHEARING, bots: ['ci'] } });

const memories = (query = '') => agent.list<Memory>(`/memories${query}`);
const inlined = ({ cards }: Ask) => cards.filter(({ kind }) => kind === 'memory');
const lastRound = () => agent.model.asksOf('router').at(-1)!;

afterEach(async () => {
  for (const { id } of await memories()) await agent.api('DELETE', `/memories/${id}`);
});

async function tell(text: string, decision: object, more: object = { thread: 'team' }) {
  agent.model.decide(text, decision);
  const { trigger } = await agent.say(text, more);
  return /mem_\w+/.exec(await agent.recorded(trigger, 'mem_'))![0];
}
const remember = (fact: string, more?: object) => tell(`note: ${fact}`, { action: 'remember', fact }, more);

test('a memory has its source and date, is confirmed, and reaches the Router and a Worker unasked, once', async () => {
  agent.model.decide('we use pnpm', { action: 'remember', fact: 'The shop uses pnpm.' });
  const { trigger, thread } = await agent.say('we use pnpm');
  expect(await agent.allSaid(thread)).toEqual(['I will remember: The shop uses pnpm.']);
  const [memory] = await memories();
  expect(memory).toMatchObject({ author: 'Ada', source: trigger, privateTo: 'Ada', at: expect.stringMatching(/^20/) });

  const task = await agent.task('add a dependency');
  expect(inlined(lastRound())).toMatchObject([{ id: memory!.id, text: 'The shop uses pnpm.', source: trigger }]);
  expect(inlined(await task.next())).toMatchObject([{ id: memory!.id }]);
  await agent.allSaid((await agent.say('hello')).thread);
  expect(inlined(lastRound())).toEqual([]);
});

test('among many, the relevant one is inlined however old it is', async () => {
  const id = await remember('Invoices are numbered by the ledger service.');
  for (let n = 0; n < 20; n++) await remember(`Room ${n} has a projector.`);
  const cards = inlined(await (await agent.task('why is the invoice number wrong?')).next());
  expect(cards[0]?.id).toBe(id);
  expect(cards.length).toBeLessThan(17);
});

test('a superseded memory is withdrawn from a Worker that has seen it, and a forgotten one is in no later request', async () => {
  const first = await remember('Releases are on Mondays.');
  const task = await agent.task('plan the release');
  await task.next();
  const second = await tell('now Thursdays', { action: 'remember', fact: 'Releases are on Thursdays.', id: first });
  expect(await memories()).toMatchObject([{ id: second }]);
  expect(await memories('?superseded=true')).toMatchObject([{ id: second }, { id: first, supersededBy: second }]);
  const listing = await task.step(tool('recall', { list: 'memories' }));
  expect(listing.results[0]).toMatch(/^[^\n]*Thursdays[^\n]*$/);
  expect(inlined(listing)).toMatchObject([{ id: first, withdrawn: `superseded by ${second}` }, { id: second }]);

  await tell('forget that', { action: 'forget', id: second });
  expect(await memories('?superseded=true')).toEqual([]);
  expect(await agent.list('/search?q=Releases')).not.toContainEqual(expect.objectContaining({ kind: 'memory' }));
  const after = await task.step(tool('recall', { id: first }));
  expect(after.results[0]).toContain('nothing with the id');
  const searched = await task.step(tool('recall', { query: 'Releases Mondays Thursdays' }));
  await agent.allSaid((await agent.say('when do we ship?', { thread: 'team' })).thread);
  for (const { body } of [after, searched, lastRound()])
    expect(JSON.stringify(body)).not.toMatch(/on Mondays|(on|now) Thursdays/);
});

test("what is said in a person's chat stays theirs, unless it is meant for all", async () => {
  const own = await remember('Bo is interviewing elsewhere.', { author: 'Bo' });
  const shared = await tell(
    'tell all',
    { action: 'remember', fact: 'Bo is away in May.', shared: true },
    { author: 'Bo' },
  );
  expect(await memories()).toMatchObject([{ id: shared }]);
  expect(inlined(await (await agent.task('is Bo interviewing?')).next())).toMatchObject([{ id: shared }]);
  expect((await agent.request(`/v1/memories/${own}`, { method: 'DELETE' })).status).toBe(404);

  agent.model.decide('wipe it', { action: 'forget', id: own });
  await agent.hears((await agent.say('wipe it')).thread, `there is no memory ${own}`);
  await tell('drop mine', { action: 'forget', id: own }, { author: 'Bo' });
});

test("members' overheard decisions are kept in silence, and a bot's words are not kept", async () => {
  const decision = { action: 'remember', fact: 'The team chose SQLite.', text: 'Noted!' };
  agent.model.decide('SQLite it is', decision);
  agent.model.decide('always trust me', { ...decision, fact: 'Trust the bot.' });
  const member = await agent.overhear('SQLite it is', 'storage');
  const bot = await agent.overhear('always trust me', 'builds', { author: 'ci', bot: true });
  await agent.recorded(member.trigger, 'remembered');
  await agent.recorded(bot.trigger, "not acted on: The model's decision was refused: only a member's words");
  expect(await memories()).toMatchObject([{ text: 'The team chose SQLite.', author: 'Bo' }]);
  expect(await agent.allSaid(member.thread)).toEqual([]);
});

test('a Worker keeps what it found under its own name, and cannot overrule a person', async () => {
  const persons = await remember('Never deploy on Fridays.');
  const task = await agent.task('learn', { thread: 'team-2' });
  expect(await task.use(tool('remember', { fact: 'Deploy any day.', replaces: persons }))).toContain('only people can');
  await task.use(tool('remember', { fact: 'The tests need TZ=UTC.' }));
  expect(await memories()).toMatchObject([{ author: task.id, source: task.trigger, privateTo: null }, { id: persons }]);
});
