import { expect, test } from '@jest/globals';
import type { Said } from '../../support/agent.js';
import { report } from '../../support/model.js';
import type { Team } from './team.js';

export function testReplies(team: Team): void {
  const { agent } = team;

  test('of three Tickets from one message, a reply steers one, stops another, and resumes the one whose result it answers', async () => {
    const [cart, api, docs] = await team.severalTasks('shop', 'the cart', 'the API', 'the docs');
    const rounds = team.rounds;
    const blue = await team.say('Bo', 'make it blue', { replyTo: cart.acknowledgement });
    expect(blue.thread).toBe(cart.thread);
    expect(await team.newsOf(cart)).toMatchObject([{ text: 'make it blue', replyTo: { text: 'On the cart.' } }]);
    expect([await team.newsOf(api), await team.newsOf(docs)]).toEqual([[], []]);
    expect(team.rounds).toBe(rounds);

    await team.say('Ada', 'status', { replyTo: api.acknowledgement });
    expect((await team.heard(api.thread, 'Used today')).text).toMatch(
      new RegExp(`^- the API \\(${api.id}\\): working\\nUsed`),
    );
    await team.say('Ada', 'stop', { replyTo: docs.acknowledgement });
    expect(await team.heard(docs.thread, 'Stopped')).toMatchObject({
      text: `Stopped ${docs.id} (the docs).`,
      ticket: docs.id,
    });
    expect([(await cart.view()).status, (await api.view()).status]).toEqual(['working', 'working']);

    await cart.reply(report('done', 'The cart is blue.'));
    const result = await team.heard(cart.thread, 'The cart is blue.');
    await api.finish('The API is renamed.');
    expect(await agent.outcome((await team.say('Ada', 'darker', { replyTo: result.id })).trigger)).toContain(
      `passed to ${cart.id}`,
    );
    expect((await cart.next()).cards).toMatchObject([{ text: 'darker' }]);
    expect((await api.view()).status).toBe('done');

    const listed = await agent.list<Said>(`/threads/${cart.thread}/messages`);
    expect(listed.find(({ id }) => id === cart.trigger)).not.toHaveProperty('ticket');
    expect(listed.find(({ id }) => id === blue.trigger)).toMatchObject({ ticket: cart.id });
    await team.say('Bo', 'navy, I mean', { replyTo: blue.trigger });
    expect(await team.newsOf(cart)).toMatchObject([{ text: 'navy, I mean' }]);
  });

  test('where nothing says which Ticket is meant, the Router decides, and a bare "stop" asks', async () => {
    const elsewhere = await agent.task('work in another Thread');
    const [header, footer] = await team.severalTasks('site', 'the header', 'the footer');
    agent.model.decide('make it taller', { action: 'attach', ticket: footer.id });
    await agent.recorded((await header.say('make it taller')).trigger, `attached to ${footer.id}`);
    expect(agent.model.asksOf('router').at(-1)!.triggers[0]!.tickets).toEqual(
      expect.arrayContaining([{ id: footer.id, kind: 'ticket', title: 'the footer', status: 'working' }]),
    );
    expect([await team.newsOf(header), await team.newsOf(footer)]).toMatchObject([[], [{ text: 'make it taller' }]]);

    for (const more of [{}, { replyTo: header.trigger }])
      expect(await agent.outcome((await header.say('stop', more)).trigger)).toContain('asked which Ticket to stop');
    expect((await team.heard(header.thread, 'Which one?')).text).toContain(`\`stop ${footer.id}\`: the footer`);
    await header.say('stop these');
    const statuses = await Promise.all([header, footer, elsewhere].map(async (task) => (await task.view()).status));
    expect(statuses).toEqual(['stopped', 'stopped', 'working']);
  });

  test('a Ticket that has ended, or was stopped, does not pass its replies on to the one that is still open', async () => {
    const [logo, font, icon] = await team.severalTasks('brand', 'the logo', 'the font', 'the icon');
    await logo.reply(report('done', 'The logo is drawn.'));
    await team.say('Ada', 'stop', { replyTo: icon.acknowledgement });
    await team.heard(logo.thread, 'The logo is drawn.');
    await agent.recorded((await logo.say('a bit rounder')).trigger, 'replied');
    await agent.recorded(
      (await team.say('Ada', 'go on after all', { replyTo: icon.acknowledgement })).trigger,
      'replied',
    );
    expect(agent.model.asksOf('router').at(-1)!.triggers).toMatchObject([
      { replyTo: { text: 'On the icon.', about: [icon.id] } },
    ]);
    expect(await team.newsOf(font)).toEqual([]);
  });

  test("the Router's own answer about a Ticket leads to that Ticket", async () => {
    const task = await agent.task('index the archive');
    agent.model.decide('how is the archive?', { action: 'reply', ticket: task.id, text: 'Half way.' });
    const answer = await team.heard((await team.say('Ada', 'how is the archive?')).thread, 'Half way.');
    await team.say('Ada', 'stop', { replyTo: answer.id });
    expect((await task.view()).status).toBe('stopped');
  });

  test('"stop" in reply to a request that is not started yet withdraws that request alone', async () => {
    await team.occupyRouter('lobby');
    const { trigger } = await agent.say('an idea', { thread: 'idea' });
    const other = await agent.say('another idea', { thread: 'idea' });
    await agent.say('stop', { replyTo: trigger });
    expect(await agent.outcome(trigger)).toContain('withdrawn');
    expect(await agent.outcome(other.trigger)).not.toContain('withdrawn');
  });

  test("a reply to a message that does not exist, or to one in someone else's chat, is refused alike", async () => {
    const { trigger } = await team.say('Ada', 'just between us');
    for (const replyTo of [trigger, 'msg_000000000000'])
      await expect(team.say('Bo', 'me too', { replyTo })).rejects.toThrow(/404.*replyTo: there is no message/);
  });
}
