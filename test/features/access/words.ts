/** Every bare command, decision of the Router and tool that takes an id, against every role. */
import { describe, expect, test } from '@jest/globals';
import type { Said } from '../../support/agent.js';
import { withSql } from '../../support/history.js';
import { route, tool } from '../../support/model.js';
import { until } from '../../support/wait.js';
import { COUNTED_TOKENS_PER_CALL } from '../../support/wire.js';
import { type Scene, SECRET, TEAM } from './scene.js';

const lookUp = tool('recall', { list: 'routines' });

function testCommands(scene: Scene): void {
  const { agent } = scene;

  test("status, stop and continue: a member knows nothing of another's private Ticket, and an owner only its outline", async () => {
    const task = await scene.task();
    const { id } = task;
    await task.steer('pause', {}, scene.tokens.Bo);
    const line = `(${id}): waiting for \`continue ${id}\``;

    for (const command of ['status', `status ${id}`]) {
      expect(await scene.heard('Cy', command)).not.toContain(id);
      expect(await scene.heard('Ada', command)).toContain(`- A private task of Bo's ${line}`);
      expect(await scene.heard('Bo', command)).toMatch(new RegExp(`${SECRET}.*${id}`));
      expect(await scene.heard('Bo', command, { thread: scene.words('team') })).not.toContain(SECRET);
    }
    expect(await scene.heard('Cy', `stop ${id}`)).toBe(`There is no Ticket ${id}.`);
    for (const [author, command] of [
      ['Cy', 'stop all'],
      ['Cy', `continue ${id}`],
      ['Ada', `continue ${id}`],
      ['Mallory', `stop ${id}`],
    ] as const)
      expect(await scene.heard(author, command)).not.toMatch(/Resumed|Stopped/);
    expect(await task.view()).toMatchObject({ waitsFor: 'resume' });
    expect(await task.refusal('POST', 'resume', scene.tokens.Cy)).toBe('404 There is no such Ticket.');
    expect(await task.refusal('POST', 'resume', scene.tokens.Ada)).toContain("someone else's private Ticket");

    expect(await scene.heard('Bo', `continue ${id}`)).toBe(`Resumed ${id}.`);
    expect(await scene.heard('Ada', `stop ${id}`)).toBe(`Stopped ${id}.`);
    await agent.hears(task.thread, `Ada stopped ${id}`);
  });

  test('approve and deny: the approver is shown the command and none of the words around it', async () => {
    const task = await scene.task();
    const id = await task.ask('echo deploy', undefined, `It is for ${SECRET}.`);
    const asked = await until('the request', async () =>
      (await agent.list<Said>('/chat/messages?last=20')).find(({ text }) => text.includes(id)),
    );
    expect(asked.text).toMatch(/^May I run this on local for Bo's private task\?\n```\n\$ echo deploy/);
    expect(asked.text).not.toContain(SECRET);
    expect(await agent.hears(task.thread, id)).toContain(SECRET);

    const says = async (role: 'Bo' | 'Ada' | 'Cy', text: string) =>
      agent.allSaid((await agent.api<{ thread: string }>('POST', '/messages', { text }, scene.tokens[role])).thread);
    for (const verb of ['approve', 'deny'])
      expect(await says('Cy', `${verb} ${id}`)).toEqual([`There is no request ${id}.`]);
    expect(await says('Bo', `approve ${id}`)).toEqual([`Only Ada can decide on ${id}.`]);
    expect(await says('Ada', `approve ${id}`)).toEqual([`${id} is approved once.`]);
  });

  test('a member who approves for a machine can follow the link to the outline', async () => {
    agent.setPolicy({ approvers: ['Cy'] });
    await until('the new terms', async () => (await withTerms(scene)).includes('Cy'));
    const task = await scene.task();
    const id = await task.ask('echo deploy');
    expect(await agent.api('GET', `/places/${id}`, undefined, scene.tokens.Cy)).toMatchObject({ ticket: task.id });
    expect(await agent.api('GET', `/tickets/${task.id}`, undefined, scene.tokens.Cy)).toMatchObject({
      private: true,
      jobs: [],
    });
    expect(await task.refusal('POST', 'stop', scene.tokens.Cy)).toMatch(/^404/);
  });

  test('send, discard, apply and undo: only the owner of a draft, and only an owner of the instance', async () => {
    const { id } = await scene.task();
    await withSql(
      agent,
      `INSERT INTO drafts (id, ticket, owner, letter, state) SELECT 'drf_1', id, author, '{}', 'shown' FROM tickets WHERE id = '${id}'`,
    );
    for (const author of ['Ada', 'Cy'])
      for (const verb of ['send', 'discard'])
        expect(await scene.heard(author, `${verb} drf_1`)).toBe('You have no draft drf_1.');
    expect(await scene.heard('Bo', 'discard drf_1')).toBe('Discarded.');
    for (const verb of ['apply', 'undo'])
      expect(await scene.heard('Bo', `${verb} chg_1`)).toBe('Only an owner can change settings.');
  });

  test('an owner is asked to fund a private Ticket, sees its cost, and can', async () => {
    await agent.configure({ people: TEAM, limits: { ticketTokens: COUNTED_TOKENS_PER_CALL } });
    const task = await scene.task();
    await task.reply(lookUp);
    const { text } = await until('the question', async () =>
      (await agent.list<Said>('/chat/messages?last=20')).find((each) => each.text.includes(task.id)),
    );
    expect(text).toMatch(new RegExp(`^Bo's private task ${task.id} has used up its budget of \\d+ tokens`));
    const asAda = <T>(path: string) => agent.api<T>('GET', path, undefined, scene.tokens.Ada);
    expect((await asAda<{ items: object[] }>('/needs')).items).toContainEqual(
      expect.objectContaining({ id: task.id, kind: 'budget' }),
    );
    expect(await asAda(`/tickets/${task.id}`)).toMatchObject({
      waitsFor: 'budget',
      mandate: { author: 'Bo', text: '' },
      usage: { calls: 1 },
    });

    await agent.hears(task.thread, 'I have asked the owners');
    expect(await scene.heard('Cy', `continue ${task.id}`)).not.toContain(task.id);
    expect(await scene.heard('Ada', `continue ${task.id}`)).toBe(`Going on, with a fresh budget for ${task.id}.`);
    await agent.hears(task.thread, 'Ada has allowed more');
    await task.next();
  });
}

const withTerms = async ({ agent }: Scene) => JSON.stringify(await withSql(agent, 'SELECT terms FROM machines'));

function testDecisions(scene: Scene): void {
  const { agent } = scene;

  test("a careless Router can do nothing to Bo's things that the author of the message could not", async () => {
    const [task, memory, routine] = [await scene.task(), await scene.memory(), await scene.routine()];
    const decisions = [
      [
        { action: 'attach', ticket: task.id },
        { Cy: 'there is no Ticket', Ada: 'is private to someone else' },
      ],
      [
        { action: 'remember', fact: 'Bo stays.', id: memory },
        { Cy: 'there is no memory', Ada: 'there is no memory' },
      ],
      [
        { action: 'forget', id: memory },
        { Cy: 'there is no memory', Ada: 'there is no memory', Bo: 'Forgotten.' },
      ],
      [
        { action: 'cancel', id: routine },
        { Cy: 'there is no active routine', Ada: 'Cancelled.' },
      ],
      [
        { action: 'stop', ticket: task.id },
        { Cy: 'there is no Ticket', Ada: `Stopped ${task.id}.` },
      ],
    ] as const;
    for (const [decision, answers] of decisions) {
      for (const [author, answer] of Object.entries(answers)) {
        const heard = await scene.decided(author, decision);
        expect([decision.action, author, heard]).toEqual([decision.action, author, expect.stringContaining(answer)]);
        expect(heard).not.toContain(SECRET);
      }
    }
    expect(JSON.stringify(agent.model.asksOf(task.id).map(({ body }) => body))).not.toContain('do as I say');
  });

  test('Bo can continue his private task in a Thread of the team, where nobody else can steer it', async () => {
    const task = await scene.task();
    await task.next();
    agent.model.decide('make it a week', { action: 'attach', ticket: task.id });
    await agent.recorded(
      (await agent.say('make it a week', { author: 'Bo', thread: 'trips' })).trigger,
      `attached to ${task.id}`,
    );
    await agent.recorded((await agent.say('make it a month', { author: 'Cy', thread: 'trips' })).trigger, 'replied');
    await agent.recorded((await agent.say('stop', { author: 'Cy', thread: 'trips' })).trigger, 'found nothing to stop');
    await agent.recorded(
      (await agent.say('by train', { author: 'Bo', thread: 'trips' })).trigger,
      `passed to ${task.id}`,
    );
  });

  test("messages of two chats never share a batch, so recall gives nobody another's private words", async () => {
    await scene.task();
    await scene.memory();
    const messages = [
      ['good morning', { author: 'Bo' }],
      ['where is Bo going?', { author: 'Cy' }],
      ['where am I going?', { author: 'Bo', thread: 'in the open' }],
    ] as const;
    agent.model.holdRouter = true;
    // An earlier test's stopped Ticket may yet return its unread messages, and their round must not hold up these.
    agent.model.intercept = (ask) => {
      const isOurs = ask.triggers.some((card) => messages.some(([text]) => card.text === text));
      if (ask.speaker === 'router' && !isOurs) agent.model.answerAsRouter(ask);
    };
    for (const [text, more] of messages) await agent.say(text, more);

    const found: boolean[] = [];
    const marks: unknown[] = [];
    for (const [text] of messages) {
      const round = () =>
        until('its round', () =>
          agent.model
            .asksOf('router')
            .find(({ open, triggers }) => open && triggers.some((card) => card.text === text)),
        );
      const ask = await round();
      ask.reply(tool('recall', { query: SECRET }), tool('recall', { id: 'Bo' }));
      const answered = await round();
      found.push(JSON.stringify([ask.cards, answered.results]).includes(SECRET));
      marks.push(...new Set(ask.triggers.map(({ privateTo }) => privateTo)));
      answered.reply(route(...ask.triggers.map(({ id }) => ({ trigger: id, action: 'reply', text: 'ok' }))));
    }
    expect(found).toEqual([true, false, false]);
    expect(marks).toEqual(['Bo', 'Cy', undefined]);
  });
}

function testTools(scene: Scene): void {
  const { agent } = scene;

  test("a Worker's tools open Bo's things only for a Ticket in his own chat", async () => {
    const his = await scene.task();
    await his.run(`echo ${SECRET}`);
    const ids = [
      his.id,
      his.thread,
      his.trigger,
      (await his.view()).jobs[0]!.id,
      await scene.memory(),
      await scene.routine(),
      await scene.image(),
    ];
    const moves = [
      ...ids.map((id) => tool('recall', { id })),
      tool('subscribe', { thread: his.thread }),
      tool('remember', { fact: 'No.', replaces: ids[4] }),
    ];
    const lists = [
      { query: SECRET },
      { id: 'Bo' },
      ...['tickets', 'memories', 'routines'].map((list) => ({ list })),
    ].map((args) => tool('recall', args));

    for (const [whose, more] of [
      ['Bo', { author: 'Bo' }],
      ['Ada', {}],
      ['Cy', { author: 'Cy' }],
      ['Bo, in the open', { author: 'Bo', thread: 'open work' }],
    ] as const) {
      const task = await agent.task(scene.words('look around'), more);
      const ask = await task.step(...moves, ...lists);
      const refused = ask.results.slice(0, moves.length).map((result) => /^Error.*there is no/.test(result));
      expect([whose, refused]).toEqual([whose, moves.map(() => whose !== 'Bo')]);
      // Only the Worker's own query holds the word.
      const shown = JSON.stringify([ask.allCards, ask.results]);
      expect([whose, shown.includes(SECRET), ask.images.length > 0]).toEqual([whose, whose === 'Bo', whose === 'Bo']);
    }
  });
}

export function testWords(scene: Scene): void {
  describe('bare commands', () => testCommands(scene));
  describe("the Router's decisions", () => testDecisions(scene));
  describe('tools', () => testTools(scene));
}
