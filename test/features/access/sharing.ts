/** What colleagues get of a Ticket that is shared or handed over, and that they get no more. */
import { basename } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { OPERATIONS_BY_TOPIC } from '../../../domain/api/index.js';
import { PARAMETER, pathOf } from '../../../domain/api/operation.js';
import type { Said, TicketView } from '../../support/agent.js';
import { git, repository } from '../../support/files.js';
import { withSql } from '../../support/history.js';
import { bash, report, tool } from '../../support/model.js';
import type { Task } from '../../support/task.js';
import { until } from '../../support/wait.js';
import { addWorkspace } from '../../support/workspaces.js';
import { type Role, ROLES, type Scene, SECRET, TEAM } from './scene.js';

type Member = 'Ada' | 'Bo' | 'Cy';

const OPERATIONS = Object.assign({}, ...Object.values(OPERATIONS_BY_TOPIC)) as (typeof OPERATIONS_BY_TOPIC)[string];
const LISTS = [
  '/tickets',
  '/board',
  `/board?q=${SECRET}`,
  `/search?q=${SECRET}`,
  '/triggers',
  '/needs',
  '/conversation',
];
const COMMIT = 'git add -A && git -c user.name=W -c user.email=w@example.com commit -qm Change';

export function testSharing(scene: Scene): void {
  const { agent } = scene;
  const get = <T>(role: Role, path: string) => agent.api<T>('GET', path, undefined, scene.tokens[role]);
  const items = async <T>(role: Role, path: string) => (await get<{ items: T[] }>(role, path)).items;
  const post = (role: Role, { id }: Task, verb: string, body?: object) =>
    agent.api<TicketView>('POST', `/tickets/${id}/${verb}`, body, scene.tokens[role]);
  const sees = async (role: Role, { id }: Task) =>
    (await agent.request(`/v1/tickets/${id}`, {}, scene.tokens[role])).ok;
  const found = async (role: Role, words: string) =>
    (await items<{ id: string; kind: string }>(role, `/search?q=${words}`)).flatMap(({ id, kind }) =>
      kind === 'ticket' ? id : [],
    );
  const toldInChat = (role: Member, words: string) =>
    until(`${role} to be told "${words}"`, async () =>
      (await items<Said>(role, '/chat/messages?last=20')).findLast(
        ({ from, text }) => from === 'agent' && text.includes(words),
      ),
    );

  /** Bo's words and the Router's goal hold the secret, and the title does not. */
  const start = (title: string, decision: object = {}) =>
    agent.task(scene.words(`before I leave for ${SECRET}, do this`), { author: 'Bo' }, { title, ...decision });

  const offers = (text: string) =>
    until("the machine's new terms", async () =>
      JSON.stringify(await withSql(agent, "SELECT terms FROM machines WHERE name = 'local'")).includes(text),
    );
  const makeGusAGuest = () => agent.configure({ people: [...TEAM.slice(0, -1), { name: 'Gus', role: 'guest' }] });

  async function useRepository(policy: object = {}): Promise<string> {
    const folder = repository({ 'cart.js': 'total = 0\n' });
    agent.setPolicy({ workspaces: [folder], ...policy });
    await offers(folder);
    return folder;
  }

  // The next test's Ticket would otherwise be placed in a workspace that the machine has just given up.
  afterEach(async () => {
    agent.setPolicy();
    await offers('"workspaces":[]');
  });

  /** Calls every route of a Ticket but those named, and returns the names of those that let the role in. */
  async function openTo(role: Role, task: Task, ...except: string[]): Promise<string[]> {
    const letIn: string[] = [];
    for (const [name, operation] of Object.entries(OPERATIONS)) {
      if (!operation.path.startsWith('/tickets/') || except.includes(name)) continue;
      const body = operation.method === 'GET' ? undefined : JSON.stringify({ text: 'go on', to: 'Ada' });
      const path = pathOf(operation).replace(PARAMETER, task.id);
      const response = await agent.request(path, { method: operation.method, body }, scene.tokens[role]);
      expect([name, role, await response.text()]).toEqual([name, role, expect.not.stringContaining(SECRET)]);
      if (![401, 403, 404].includes(response.status)) letIn.push(name);
    }
    return letIn;
  }

  async function expectNoSecretIn(role: Member, paths: string[]): Promise<void> {
    for (const path of paths) {
      const answer = await (await agent.request(`/v1${path}`, {}, scene.tokens[role])).text();
      expect([role, path, answer]).toEqual([role, path, expect.not.stringContaining(SECRET)]);
    }
  }

  test('a shared Ticket shows its title, state, diff and result everywhere, and nothing else, until that is taken back', async () => {
    await useRepository();
    const task = await start('Round the totals');
    const { id } = task;
    await task.run(`echo 'total = 1' > cart.js && ${COMMIT} # ${SECRET}`);
    await task.use(tool('plan', { steps: [{ text: `Pack for ${SECRET}` }] }));
    await task.finish('Totals are rounded to cents.');
    expect(await get('Ada', `/tickets/${id}`)).toMatchObject({ title: 'A private task', shared: false, result: null });
    expect([await sees('Cy', task), await found('Cy', 'rounded')]).toEqual([false, []]);

    const [result] = (await items<Said>('Bo', `/threads/${task.thread}/messages`)).slice(-1);
    const shared = await agent.say('share', { author: 'Bo', replyTo: result!.id });
    await agent.hears(shared.thread, `The team can see ${id} (Round the totals)`);
    expect([await found('Cy', 'rounded'), await found('Bo', 'rounded')]).toEqual([[id], [id]]);
    expect([await found('Cy', SECRET), await found('Bo', SECRET)]).toEqual([[], expect.arrayContaining([id])]);

    await task.say(`which currency suits ${SECRET}?`, { author: 'Bo' });
    const told = await task.waitFor(({ kind }) => kind === 'sharing');
    expect(told.text).toMatch(/^The whole team may read/);
    await task.reply(report('question', `Do you mean the shilling of ${SECRET}?`));
    await task.becomes('waiting');

    const view = { id, title: 'Round the totals', goal: 'Round the totals', author: 'Bo', private: true, shared: true };
    expect(await items('Cy', '/tickets')).toContainEqual(
      expect.objectContaining({ ...view, waitsFor: 'answer', result: 'Totals are rounded to cents.', folder: null }),
    );
    expect(await items('Cy', '/board/waiting?q=round')).toMatchObject([view]);
    expect(await items('Cy', `/board/waiting?q=${SECRET}`)).toEqual([]);
    expect((await get<{ patch: string }>('Cy', `/tickets/${id}/diff`)).patch).toContain('+total = 1');
    for (const more of [{}, { thread: scene.words('team') }])
      expect(await scene.heard('Cy', 'status', more)).toContain(
        `- Round the totals (${id}, Bo's): waiting for an answer`,
      );

    const colleague = await agent.task(scene.words('look around'), { author: 'Cy' });
    const lookUps = [{ id }, { query: 'rounded' }, { list: 'tickets' }, { id: 'Bo' }];
    const { results } = await colleague.step(...lookUps.map((args) => tool('recall', args)));
    for (const each of results) expect(each).toMatch(/"goal":"Round the totals".*"lastReport":"Totals are rounded/);
    expect(results.join()).not.toContain(SECRET);
    const board = agent.model.asksOf('router').at(-1)!.cards[0]!;
    expect(board.open).toContainEqual(expect.objectContaining({ id, goal: 'Round the totals', shared: true }));
    expect(JSON.stringify(board)).not.toContain(SECRET);

    await makeGusAGuest();
    const letIn: Record<string, string[]> = {};
    for (const role of ROLES.filter((each) => each !== 'Bo' && each !== 'instance'))
      letIn[role] = await openTo(role, task, ...(role === 'Ada' ? ['stopTicket'] : []));
    const seeing = ['listTicketFiles', 'getTicket', 'getTicketDiff'];
    expect(letIn).toEqual({ Ada: seeing, Cy: seeing, guest: [], bridge: [], nobody: [] });
    await expectNoSecretIn('Cy', LISTS);

    const remedy = 'Ask Bo to do that, or to hand it to you';
    expect(await task.refusal('POST', 'stop', scene.tokens.Cy)).toMatch(new RegExp(`^403 .*${remedy}`));
    for (const verb of ['stop', 'continue']) expect(await scene.heard('Cy', `${verb} ${id}`)).toContain(remedy);
    for (const action of ['stop', 'attach'])
      expect(await scene.decided('Cy', { action, ticket: id })).toContain(remedy);
    for (const author of ['Ada', 'Cy']) {
      expect(await scene.heard(author, `unshare ${id}`)).toMatch(/^Only Bo can share/);
      expect(await scene.decided(author, { action: 'hand_over', ticket: id, to: author })).toMatch(/^Only Bo can hand/);
    }
    expect(await task.view()).toMatchObject({ status: 'waiting', author: 'Bo', shared: true });

    expect(await scene.decided('Bo', { action: 'share', ticket: id, shared: false })).toContain('is private to you');
    expect([await sees('Cy', task), await found('Cy', 'rounded')]).toEqual([false, []]);
    expect(await scene.decided('Ada', { action: 'share', ticket: id })).toMatch(/^Only Bo can share/);
  });

  test('Bo hands his work to Cy, who steers it from a clean context and can read none of his chat', async () => {
    await useRepository({ approvers: ['Bo', 'Cy'] });
    const [his, hers] = [await scene.memory(), 'Cy is allergic to marzipan'];
    await agent.api('POST', '/memories', { text: hers, private: true }, scene.tokens.Cy);
    const task = await start('Fix the cart');
    const { id } = task;
    await task.run(`echo 'total = 2' > cart.js && ${COMMIT} # ${SECRET}`);
    await task.use(tool('plan', { steps: [{ text: `Pack for ${SECRET}` }] }));
    await task.finish('The cart adds up.');
    await task.say(`also do the tax, as in ${SECRET}`, { author: 'Bo', images: [await scene.upload()] });
    const helper = await task.subagent(`look up the tax of ${SECRET}`);
    await helper.run(`echo ${SECRET}`);
    await task.use(report('answer', `I will use the rate of ${SECRET}.`));
    const approval = await task.ask('echo deploy', undefined, `It is for ${SECRET}.`);
    const { folder, branch, jobs } = await task.view();

    const order = { action: 'hand_over', ticket: id, to: 'cy', goal: 'Add tax to the cart', note: 'Use 18%.' };
    expect(await scene.decided('Bo', order)).toContain(`I have handed ${id} (Fix the cart) to Cy`);
    const notice = await toldInChat('Cy', `Bo handed you "Fix the cart" (${id}).\nBo's note: Use 18%.`);
    expect(await items('Cy', `/threads/${notice.thread}/messages`)).toMatchObject([{ id: notice.id }]);
    expect(await get('Cy', `/tickets/${id}`)).toMatchObject({
      ...{ folder, branch, author: 'Cy', private: false, sharedWith: ['Bo'], jobs: [], subagents: [] },
      mandate: { author: 'Cy', handedBy: 'Bo' },
    });
    expect(await withSql(agent, `SELECT state FROM approvals WHERE id = '${approval}'`)).toEqual([
      { state: 'withdrawn' },
    ]);

    const first = await task.askedWith(({ handedBy }) => handedBy === 'Bo');
    const context = JSON.stringify(first.body);
    for (const words of ['Add tax to the cart', 'Use 18%.', 'The cart adds up.', branch, 'Bo may read'])
      expect(context).toContain(words);
    expect(first.images).toEqual([]);
    const ids = [task.thread, task.trigger, jobs[0]!.id, helper.id, his];
    const lookUps = [
      ...ids.map((each) => ({ id: each })),
      { id },
      { query: `${SECRET} marzipan` },
      { list: 'memories' },
    ];
    const { results } = await task.step(...lookUps.map((args) => tool('recall', args)));
    expect(results.slice(0, ids.length)).toEqual(ids.map(() => expect.stringMatching(/^Error.*there is nothing/)));
    expect(context + results.join()).not.toMatch(new RegExp(`${SECRET}|marzipan`));
    expect(await task.use(tool('uncommitted', { action: 'show' }))).toContain('has not asked for that');
    expect(await task.run('cat cart.js')).toContain('total = 2');
    const ofTicket = ['', '/timeline', '/jobs'].map((rest) => `/tickets/${id}${rest}`);
    await expectNoSecretIn('Cy', [...LISTS, ...ofTicket, `/tickets/${helper.id}`, `/jobs/${jobs[0]!.id}`]);
    // Only the Worker's own query holds the word.
    expect(JSON.stringify(await items('Cy', `/tickets/${id}/transcript`)).split(SECRET)).toHaveLength(2);

    const again = await task.ask('echo deploy');
    const request = await toldInChat('Cy', again);
    await agent.api('POST', '/messages', { text: 'yes', replyTo: request.id }, scene.tokens.Cy);
    expect(await task.outcome()).toContain('deploy');
    await task.reply(report('question', 'Per item, or on the total?'));
    const question = await toldInChat('Cy', 'Per item');
    await agent.say('on the total', { author: 'Cy', replyTo: question.id });
    await task.waitFor(({ text }) => text === 'on the total');
    await task.reply(report('done', 'Tax is added.'));
    expect((await toldInChat('Cy', 'Tax is added.')).thread).toBe(notice.thread);
    expect((await agent.said(task.thread)).join()).not.toMatch(/Per item|Tax is added/);

    expect(await get('Bo', `/tickets/${id}`)).toMatchObject({ private: true, shared: true, result: 'Tax is added.' });
    expect(await openTo('Bo', task)).toEqual(['listTicketFiles', 'getTicket', 'getTicketDiff']);
    expect([await found('Bo', 'tax'), await found('Ada', 'tax')]).toEqual([[id], []]);
    expect(await get('Ada', `/tickets/${id}`)).toMatchObject({ title: 'A private task', sharedWith: [] });
    await post('Cy', task, 'unshare');
    // Having been asked for an approval, he keeps the outline.
    expect(await get('Bo', `/tickets/${id}`)).toMatchObject({ title: 'A private task', result: null });
    expect(await found('Bo', 'tax')).toEqual([]);
    expect(await helper.refusal('GET', 'diff', scene.tokens.Bo)).toMatch(/^404/);
  });

  test('a hand-over ends running commands, voids the step in flight, and passes on no goal that repeats the chat', async () => {
    const task = await start('Run the soak test');
    await task.reply(bash('echo $$ > pid; echo began; exec sleep 600', { until: 'began' }));
    const stale = await task.next();
    const { code, output } = await agent.cli(['hand-over', task.id, 'Cy', 'over', 'to', 'you'], {
      env: { SUPER_AGENT_TOKEN: scene.tokens.Bo },
    });
    expect([code, output]).toEqual([0, `${task.id} (Run the soak test) is Cy's, and they have been told.\n`]);
    if (stale.open) stale.reply(report('done', `Off to ${SECRET}.`));
    await agent.hears(task.thread, 'I have handed');

    const first = await task.askedWith(({ handedBy }) => handedBy === 'Bo');
    expect(JSON.stringify(first.body)).not.toContain(SECRET);
    expect(first.cards).toContainEqual(expect.objectContaining({ text: expect.stringContaining('Bo: over to you') }));
    expect(await task.run('test -s pid && ! kill -0 $(cat pid) 2>/dev/null && echo gone')).toContain('gone');
    await task.reply(report('done', 'It holds.'));
    await task.becomes('done');

    const calls = agent.model.asksOf(task.id).length;
    await agent.configure({ people: TEAM.map((each) => (each.name === 'Ada' ? { ...each, language: 'zh' } : each)) });
    expect(await scene.heard('Cy', `hand ${task.id} to Ada`)).toContain('I have handed');
    await toldInChat('Ada', '它已结束。在这里回复可以让它继续。\n最近的结果：It holds.');
    expect(await task.view()).toMatchObject({ status: 'done', author: 'Ada', sharedWith: ['Bo', 'Cy'] });
    expect(agent.model.asksOf(task.id)).toHaveLength(calls);
  });

  test("a team's Ticket keeps its context, and its questions and results go to whoever was handed it", async () => {
    const thread = scene.words('dev');
    const task = await agent.task(scene.words('rename the API'), { author: 'Bo', thread }, { title: 'Rename the API' });
    await task.ask('echo deploy');
    expect(await scene.heard('Bo', `share ${task.id}`)).toContain('the whole team sees it');
    expect(await scene.heard('Cy', `hand ${task.id} to Cy`)).toMatch(/^Only Bo or an owner/);
    await task.say('hand it over to @Cy: keep the old name too', { author: 'Bo' });
    await agent.hears(task.thread, `Bo handed ${task.id} (Rename the API) to Cy`);
    await toldInChat('Cy', 'Bo handed you "Rename the API"');

    const ask = await task.askedWith(({ text }) => String(text).includes('What waited for approval was withdrawn'));
    expect(JSON.stringify(ask.body)).toMatch(/rename the API.*echo deploy.*keep the old name too/);
    const approval = await task.ask('echo deploy');
    await toldInChat('Cy', approval);
    await agent.api('POST', '/messages', { text: `deny ${approval}` }, scene.tokens.Cy);
    await task.reply(report('done', 'It is renamed.'));
    await toldInChat('Cy', 'It is renamed.');
    expect((await agent.allSaid(task.thread)).join()).not.toContain('It is renamed.');
    expect(await get('Bo', `/tickets/${task.id}`)).toMatchObject({ author: 'Cy', private: false });
  });

  test('a hand-over is refused with its reason, and a bare command asks which Ticket is meant', async () => {
    const folder = await useRepository({ people: ['Bo'] });
    const [one, other] = [await start('First of two', { workspace: folder }), await start('Second of two')];
    const refusals = {
      Cy: `${one.id} works on local, which Cy may not use`,
      Gus: 'Gus is not a member',
      Zed: 'Zed is not a member',
      Bo: "is Bo's already",
    };
    await makeGusAGuest();
    for (const [to, why] of Object.entries(refusals)) {
      expect(await scene.heard('Bo', `hand ${one.id} to ${to}`)).toContain(why);
      await expect(post('Bo', one, 'hand-over', { to })).rejects.toThrow(new RegExp(`409.*${why}`));
    }
    expect(await scene.heard('Bo', 'share')).toContain(`- \`share ${other.id}\`: Second of two\n- \`share ${one.id}\``);
    expect(await scene.heard('Cy', `share ${one.id}`)).toBe(`There is no Ticket ${one.id}.`);
    expect(await scene.heard('Bo', 'hand it to Cy once the tests pass')).toBe('ok');
    expect(await one.view()).toMatchObject({ author: 'Bo', shared: false });

    const as = (role: Role, ...args: string[]) => agent.cli(args, { env: { SUPER_AGENT_TOKEN: scene.tokens[role] } });
    expect((await as('Bo', 'share', one.id)).output).toContain('The team can see');
    expect((await as('Cy', 'tickets')).output).toMatch(new RegExp(`^${one.id} .* First of two  \\(Bo's\\)\n$`));
  });

  test('the setting shares new Tickets on a shared repository, and none that is older, personal or in a scratch folder', async () => {
    const isShared = (task: Task) => task.next().then(() => sees('Cy', task));
    const on = (more: object = {}) => agent.configure({ people: TEAM, sharing: { byDefault: true }, ...more });
    await on();
    expect(await isShared(await start('In a scratch folder'))).toBe(false);

    await useRepository();
    await agent.configure({ people: TEAM });
    const older = await start('Before the setting');
    await on();
    const newer = await start('After the setting');
    await older.run('true');
    expect([await isShared(older), await isShared(newer)]).toEqual([false, true]);
    expect((await newer.next()).cards).toContainEqual(expect.objectContaining({ kind: 'sharing' }));
    await agent.hears(newer.thread, `is the first. Say \`unshare ${newer.id}\``);
    await post('Bo', newer, 'unshare');
    await newer.run('true');
    expect(await isShared(newer)).toBe(false);

    await on({ calendars: [{ name: 'bo', owner: 'Bo', ics: `http://127.0.0.1:${agent.port}/no-calendar.ics` }] });
    const [personal, code] = [await start('See the dentist'), await start('Fix the build')];
    expect([await isShared(personal), await isShared(code)]).toEqual([false, false]);
    await personal.complete(tool('agenda', {}));
    for (const task of [personal, code]) await task.run('true');
    expect([await isShared(personal), await isShared(code)]).toEqual([false, true]);
  });

  test('two people who ask for the same work in their own chats are told of each other once the setting has shared it', async () => {
    await useRepository();
    await agent.configure({ people: TEAM, sharing: { byDefault: true } });
    const title = 'Round the cart total';
    const [bos, cys] = await Promise.all([start(title), agent.task('the cents are off', { author: 'Cy' }, { title })]);
    const told = await Promise.all([
      agent.hears(bos.thread, `Cy has asked for what looks like the same work: ${cys.id} (${title})`),
      agent.hears(cys.thread, `Bo has asked for what looks like the same work: ${bos.id} (${title})`),
    ]);
    expect(told.join()).not.toMatch(new RegExp(`${SECRET}|cents`));
  });

  test("a Ticket that the setting has shared is private again once it adds a repository that is not the team's", async () => {
    const [teams, personal] = [repository({ 'cart.js': '' }), repository({ 'diary.txt': '' })];
    git(teams, 'remote', 'add', 'origin', 'git@example.com:acme/shop.git');
    await agent.configure({ people: TEAM, sharing: { byDefault: true }, repos: [{ name: 'acme/shop' }] });
    agent.setPolicy({ workspaces: [teams, personal], people: ['Ada', 'Bo'] });
    await offers(personal);
    const task = await start('In two repositories', { workspace: basename(teams) });
    await task.run('true');
    expect(await sees('Cy', task)).toBe(true);
    await task.step(addWorkspace(basename(personal)));
    expect(await sees('Cy', task)).toBe(false);
  });
}
