import { expect, test } from '@jest/globals';
import { check, type Evidence, type Property, type Sighting, type Trace } from '../chaos/check.js';
import { GUARDS, patched } from '../chaos/guards.js';
import { PARTS, planWaves } from '../chaos/plan.js';
import { contextOf, type Story, storyIn, workload } from '../chaos/workload.js';

const stories = workload(1, 200, 20);

/** What a faultless system would leave. */
function faultless(): Evidence {
  const triggersOf = ({ name, space, messages }: Story) =>
    messages.map(({ text }, n) => ({ id: `trg_${name}_${n}`, space, thread: `thr_${name}`, text, decided: true }));
  return {
    traces: stories.map((story) => ({
      story,
      acknowledged: triggersOf(story).map(({ id, text }) => ({
        text,
        ...(story.channel === 'web' && { trigger: id }),
      })),
      heard: [...story.replies],
      commands: story.commands.map(({ name }) => ({
        name,
        starts: 1,
        running: false,
        committed: story.kind !== 'stop',
      })),
    })),
    triggers: stories.flatMap(triggersOf),
    tickets: stories
      .filter(({ commands }) => commands.length > 0)
      .map(({ name, space, kind }) => ({
        id: `tkt_${name}`,
        space,
        goal: `Work on ${name}`,
        status: kind === 'stop' ? 'stopped' : 'done',
      })),
    slackPosts: ['msg_1/0', 'msg_1/1', 'msg_2/0'],
    announcements: ['inc_1 needs you. The API is down.', 'inc_1 is over.\n\ninc_2 is over.'],
    incidents: [],
    sightings: stories.map(({ name }) => ({ where: 'a request', answers: [name], stories: [name] })),
  };
}

interface Scene {
  all: Evidence;
  trace: Trace;
  /** The story's last. */
  trigger: Evidence['triggers'][number];
  ticket: Evidence['tickets'][number];
  command: Trace['commands'][number];
}

function violationsAfter(kind: Story['kind'], spoil: (scene: Scene) => unknown, channel?: string) {
  const all = faultless();
  const trace = all.traces.find(({ story }) => story.kind === kind && story.channel === (channel ?? story.channel))!;
  const { name } = trace.story;
  const trigger = all.triggers.findLast(({ thread }) => thread === `thr_${name}`)!;
  spoil({
    all,
    trace,
    trigger,
    ticket: all.tickets.find(({ id }) => id === `tkt_${name}`)!,
    command: trace.commands[0]!,
  });
  return check(all);
}

const without = <T>(items: T[], item: T) => items.splice(items.indexOf(item), 1);
const SAVED = 'Your message is saved, and I will get to it.';

test('a faultless run passes, also with word of delays and a delivery that was acknowledged twice', () => {
  const delayed = ({ trace }: Scene) => {
    trace.heard.unshift(SAVED, 'This work is on hold.', 'This work is on hold.');
    trace.acknowledged.push(trace.acknowledged[0]!);
  };
  expect(violationsAfter('short', delayed)).toEqual([]);
});

test.each<[Property, string, Story['kind'], (scene: Scene) => unknown, string?]>([
  ['lost', 'is gone', 'chatter', ({ all, trigger }) => without(all.triggers, trigger), 'slack'],
  ['lost', 'is gone', 'stop', ({ all, trigger }) => without(all.triggers, trigger)],
  ['lost', 'acknowledged as trg_', 'chatter', ({ trigger }) => (trigger.id = 'trg_made_again'), 'web'],
  ['lost', 'never reached the Router', 'overheard', ({ trigger }) => (trigger.decided = false)],
  ['twice', 'started 2 times', 'background', ({ command }) => command.starts++],
  ['twice', '2 Tickets', 'short', ({ all, ticket }) => all.tickets.push(ticket)],
  ['doubled', 'became 2 Triggers', 'chatter', ({ all, trigger }) => all.triggers.push({ ...trigger, id: 'trg_2' })],
  ['doubled', 'said 2 times', 'answers', ({ trace }) => trace.heard.push(trace.heard[0]!)],
  ['doubled', 'as well', 'stop', ({ trace }) => trace.heard.push('There is nothing to stop.')],
  ['doubled', 'as well', 'chatter', ({ trace }) => trace.heard.push('Lunch sounds good.')],
  ['doubled', 'delay came 2 times', 'short', ({ trace }) => trace.heard.push(SAVED, SAVED)],
  ['doubled', 'Slack received msg_2/0', 'short', ({ all }) => all.slackPosts.push('msg_2/0')],
  ['doubled', 'inc_2 is over', 'short', ({ all }) => all.announcements.push('inc_2 is over.')],
  ['unanswered', 'never said', 'question', ({ trace }) => trace.heard.splice(-1, 1, SAVED)],
  ['unanswered', 'never taken in', 'chatter', ({ trace }) => trace.acknowledged.pop()],
  ['unanswered', 'no Ticket', 'short', ({ all, ticket }) => without(all.tickets, ticket)],
  ['unanswered', 'is working', 'follow-up', ({ ticket }) => (ticket.status = 'working')],
  ['unanswered', 'never started', 'short', ({ command }) => (command.starts = 0)],
  ['unanswered', 'still running', 'stop', ({ command }) => (command.running = true)],
  ['unanswered', 'not in the repository', 'short', ({ command }) => (command.committed = false)],
])('%s: "%s", in a story of the kind %s', (property, words, kind, spoil, channel = undefined) => {
  expect(violationsAfter(kind, spoil, channel)).toEqual([{ property, text: expect.stringContaining(words) }]);
});

test("what another space lists does not stand for a story's own", () => {
  const found = violationsAfter(
    'chatter',
    ({ trigger }) => (trigger.space = trigger.space === 'shop' ? 'legal' : 'shop'),
  );
  expect(found).toMatchObject([{ property: 'lost' }]);
});

test('a word may be where all who are answered may know it, and nowhere else', () => {
  const of = (space: string, person?: string) =>
    stories.find((each) => each.space === space && contextOf(each).person === person)!.name;
  const [team, bo, di, diInLegal] = [of('shop'), of('shop', 'Bo'), of('shop', 'Di'), of('legal', 'Di')];
  const leaks = (sighting: Omit<Sighting, 'where'>) =>
    violationsAfter('short', ({ all }) => all.sightings.push({ where: 'it', ...sighting })).map(
      ({ property, text }) => `${property} ${storyIn(text)}`,
    );
  expect(leaks({ answers: [di], stories: [team, bo, di, diInLegal] })).toEqual([`leaked ${bo}`, `leaked ${diInLegal}`]);
  expect(leaks({ answers: [team], stories: [team, bo] })).toEqual([`leaked ${bo}`]);
  expect(leaks({ answers: [], stories: [team, bo] })).toEqual([]);
  expect(leaks({ answers: [], stories: [bo, di] })).toHaveLength(1);
  expect(leaks({ caller: { space: 'legal', person: 'Di' }, stories: [team, diInLegal] })).toEqual([`leaked ${team}`]);
  expect(leaks({ stories: [team] })).toEqual([`leaked ${team}`]);
  expect(violationsAfter('short', ({ all }) => (all.sightings = []))).toContainEqual(
    expect.objectContaining({ text: expect.stringContaining('found in no request') }),
  );
});

test('an apology is not taken for the answer', () => {
  const found = violationsAfter('short', ({ trace }) => trace.heard.splice(-1, 1, 'I had to give up.'));
  expect(found.map(({ property }) => property)).toEqual(['unanswered', 'unanswered']);
});

test('a seed fixes the workload and the faults, at exactly the size asked for', () => {
  const planned = (seed: number) => planWaves(seed, workload(seed, 1000, 100), 60, PARTS);
  expect(planned(7)).toEqual(planned(7));
  expect(planned(7)).not.toEqual(planned(8));
  const all = planned(7).flatMap((wave) => wave.stories.map(({ story }) => story));
  expect(all.flatMap(({ messages }) => messages)).toHaveLength(1000);
  expect(all.filter(({ commands }) => commands.length > 0)).toHaveLength(100);
});

test.each(Object.entries(GUARDS))('the guard %s is still where its patch looks for it', (_name, guard) => {
  expect(patched(guard).code).not.toContain(guard.find);
  expect(() => patched({ ...guard, find: 'no such code' })).toThrow('The guard has moved');
});
