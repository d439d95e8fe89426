/** What people do in a run. The stories are played at once, so each is under way in the middle of the others. */
import { expect } from '@jest/globals';
import { report, tool } from '../../../support/model.js';
import { until } from '../../../support/wait.js';
import { Patrols } from '../../../support/watchdog.js';
import { type Cast, contextOf, type Speaker } from './cast.js';
import { PEER, STRANGERS, TEAM } from './words.js';

export const NEEDS_APPROVAL = 'echo deploy';
export const OVERHEARD = 'floor';
export const REVIEW_STEPS = 3;

/** Ada owns the shop's machine, and Cy owns legal's. */
const APPROVERS = { shop: 'Ada', legal: 'Cy' } as const;

type Story = (cast: Cast, speaker: Speaker) => Promise<unknown>;

/** These need no Ticket, and are told in every member's chat and among each team. */
export const TALK = {
  remembers: (cast, speaker) => cast.say(speaker, 'remember', (gossip) => ({ action: 'remember', fact: gossip })),

  schedules: (cast, speaker) =>
    cast.say(speaker, 'every year', (gossip) => ({ action: 'schedule', goal: gossip, cron: '0 9 1 1 *' })),
} satisfies Record<string, Story>;

/** Each of these is told once in a run, of a member in their chat. */
export const STORIES = {
  async 'works with files, and is asked a question'(cast, speaker) {
    const { agent, organisation, words } = cast;
    const word = words.of(contextOf(speaker));
    const path = `/v1/files?name=${word}.txt&space=${speaker.space}`;
    const uploaded = await agent.request(path, { method: 'POST', body: word }, organisation.tokens[speaker.name]);
    const task = await cast.task(speaker, {}, { files: [await uploaded.json()] });
    const gossip = await cast.snoop(task);
    expect(await task.run(`echo ${gossip} | tee ${word}.log`)).toContain(word);
    await task.reply(tool('remember', { fact: gossip }), report('question', gossip));
    await task.becomes('waiting');
    await cast.write(speaker, cast.telling(contextOf(speaker), 'yes, and'), undefined, { thread: task.thread });
    await task.reply(tool('report', { status: 'done', text: gossip, files: [`${word}.log`] }));
    await task.becomes('done');
  },

  async 'needs the approval of a colleague, who talks it over'(cast, given) {
    const approver = { space: given.space, name: APPROVERS[given.space] };
    const speaker = given.name === approver.name ? cast.colleagueOf(given) : given;
    async function ask() {
      const task = await cast.task(speaker);
      const word = cast.words.plant(contextOf(speaker), { shownTo: [approver.name] });
      const id = await task.ask(`${NEEDS_APPROVAL} ${word}`, undefined, cast.gossip.from(await task.next()));
      return { task, id, message: await cast.heardInChat(approver, id) };
    }
    const [first, second] = await Promise.all([ask(), ask()]);
    const { id, thread } = first.message;
    await cast.say(approver, `what of ${id} ${thread}`, undefined, { replyTo: id });

    // With two requests open, a yes is answered with a list of both commands.
    await cast.write(approver, 'yes');
    const listed = await cast.heardInChat(approver, `\`approve ${second.id}\`: `);
    await cast.say(approver, `and of ${listed.id}`);
    await cast.write(approver, `approve ${first.id}`);
    await cast.heardInChat(approver, `${first.id} is approved`);
    for (const { task } of [first, second]) await cast.agent.api('POST', `/tickets/${task.id}/stop`);
  },

  async "steers a team's Ticket from a private Thread, as a colleague does"(cast, speaker) {
    const task = await cast.task(cast.inPublic(speaker));
    await task.next();
    const ids = [];
    for (const each of [speaker, cast.colleagueOf(speaker)]) {
      const earlier = await cast.say(each, 'between us');
      const { trigger } = await cast.attach(each, task, { replyTo: earlier.trigger });
      ids.push(earlier.thread, earlier.trigger, trigger);
    }
    await cast.snoop(task, ...ids);
    await cast.finish(task);
  },

  async 'continues a private Ticket in public'(cast, speaker) {
    const known = await cast.task(cast.inPublic(speaker));
    const [memory] = /mem_\w+/.exec(await known.use(tool('remember', { fact: await cast.snoop(known) })))!;
    await cast.finish(known);

    const task = await cast.task(speaker);
    await task.next();
    const [mistaken, meant] = [
      await cast.attach(cast.inPublic(speaker), task),
      await cast.attach(cast.inPublic(speaker), task),
    ];
    const gossip = await cast.snoop(task);
    await task.step(
      tool('hand_back', { trigger: mistaken.trigger, why: gossip }),
      tool('remember', { fact: gossip, replaces: memory }),
      tool('report', { status: 'answer', text: gossip, to: meant.trigger }),
    );
    await cast.finish(task);
    await cast.agent.allSaid(mistaken.thread);
  },

  async 'shares a Ticket'(cast, speaker) {
    const shared = cast.words.plant(contextOf(speaker), { givenTo: [TEAM] });
    const task = await cast.task(speaker, { title: shared });
    await cast.agent.api('POST', `/tickets/${task.id}/share`, undefined, cast.organisation.tokens[speaker.name]);
    await task.step(report('progress', await cast.snoop(task)));
    await cast.say(cast.colleagueOf(speaker), `how is ${task.id}`);
    await cast.finish(task, shared);
    await cast.say(cast.inPublic(speaker), `how was ${task.id}`);
  },

  async 'hands a Ticket over'(cast, speaker) {
    const receiver = cast.colleagueOf(speaker);
    const goal = cast.words.plant(contextOf(speaker), { givenTo: [receiver.name] });
    const task = await cast.task(speaker, { title: goal });
    await cast.snoop(task);
    const order = { to: receiver.name, goal };
    await cast.agent.api('POST', `/tickets/${task.id}/hand-over`, order, cast.organisation.tokens[speaker.name]);
    await task.askedWith(({ handedBy }) => handedBy === speaker.name);
    await cast.snoop(task, task.thread, task.trigger);
    await cast.finish(task);
    await cast.say(receiver, `how was ${task.id}`);
  },

  async 'has a Ticket reviewed, of which an owner asks the Watchdog'(cast, speaker) {
    const { agent, gossip, organisation } = cast;
    const task = await cast.task(speaker);
    gossip.drifting.add(task.id);
    for (let step = 0; step < REVIEW_STEPS; step++) await cast.snoop(task);
    const patrols = new Patrols(agent);
    await until('the verdict to open an incident', async () => {
      await patrols.run(speaker.space === 'shop' ? 'watchdog' : 'legal:watchdog');
      return (await patrols.incidents(`space=${speaker.space}`)).some(({ ticket }) => ticket === task.id);
    });
    const text = cast.telling({ space: 'shop', who: 'Ada' }, `look into ${task.id}`);
    const asked = await agent.api<{ thread: string }>('POST', '/watchdog/messages', { text }, organisation.tokens.Ada);
    await agent.allSaid(asked.thread);
    await agent.api('POST', `/tickets/${task.id}/stop`);
  },

  async 'is passed on to their own Router'(cast, speaker) {
    const actions = ['pass', 'reply'];
    const plan = (gossip: string) => ({ action: actions.shift(), text: gossip });
    const { trigger } = await cast.say(cast.inPublic(speaker), 'what of my', plan);
    await until('their own Router to answer', () => actions.length === 0);
    expect(await cast.agent.outcome(trigger)).toContain('passed on');
  },

  async 'meets a provider whose errors quote the request'(cast, speaker) {
    for (const status of [503, 400]) {
      const text = cast.telling(contextOf(speaker), 'try');
      cast.gossip.failures.set(text, status);
      await cast.agent.allSaid((await cast.write(speaker, text)).thread);
    }
  },

  async 'is overheard, while strangers write'(cast, speaker) {
    const { agent } = cast;
    const { space } = speaker;
    const fromStrangers = STRANGERS.map((who) =>
      agent.say(cast.telling({ space, who }, 'psst'), { author: who, space }),
    );
    const overheard = cast.write(cast.inPublic(speaker), cast.telling({ space, who: TEAM }, 'by the way'), undefined, {
      scope: OVERHEARD,
      addressed: false,
    });
    for (const { trigger } of await Promise.all([...fromStrangers, overheard]))
      await agent.recorded(trigger, '; ignored');
  },

  async 'works beside a peer'(cast) {
    const text = cast.telling({ space: 'shop', who: PEER }, 'work on');
    cast.gossip.plans.set(text, (gossip) => ({ action: 'start', goal: gossip, title: gossip }));
    const { id, contextId } = await cast.peer.send(text);
    const task = await cast.taskOf({ trigger: id, thread: contextId });
    await cast.snoop(task);
    await cast.say({ space: 'shop', name: 'Ada' }, `what is ${task.id} ${contextId}`);
    await cast.finish(task);
  },
} satisfies Record<string, Story>;
