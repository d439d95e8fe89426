import { expect, test } from '@jest/globals';
import { DateTime } from 'luxon';
import { useAgent } from '../support/agent.js';
import { route, tool } from '../support/model.js';
import { until } from '../support/wait.js';

const PEOPLE = [
  { name: 'Ada', role: 'owner', timezone: 'Europe/Berlin' },
  { name: 'Bo', timezone: 'Asia/Tokyo' },
];
const agent = useAgent({ settings: { people: PEOPLE } });

/** Too rare to come round by itself during a test. */
const YEARLY = `0 9 1 ${DateTime.now().plus({ months: 6 }).month} *`;

async function schedule(text: string, decision: object, more: object = {}) {
  agent.model.decide(text, { action: 'schedule', ...decision });
  const { trigger, thread } = await agent.say(text, more);
  const [id] = /rtn_\w+/.exec(await agent.recorded(trigger, 'scheduled'))!;
  return { id, thread };
}

async function isScheduled(id: string): Promise<boolean> {
  return agent.temporal.schedule
    .getHandle(id)
    .describe()
    .then(Boolean, () => false);
}

/** Has the Schedule act now, and waits for the workflow that it starts. */
async function occur(id: string): Promise<void> {
  await until('the Schedule', () => isScheduled(id));
  const handle = agent.temporal.schedule.getHandle(id);
  const before = (await handle.describe()).info.recentActions.length;
  await handle.trigger('ALLOW_ALL');
  const { action } = await until('its action', async () => (await handle.describe()).info.recentActions[before]);
  await agent.temporal.workflow.getHandle(action.workflow.workflowId).result();
}

const routineTriggers = async (id: string) =>
  (await agent.list<{ outcome: string }>('/triggers'))
    .map(({ outcome }) => outcome)
    .filter((text) => text?.startsWith(id));

test('a reminder is set in the zone of whoever asks, and code says for when', async () => {
  const year = DateTime.now().year + 1;
  const { id, thread } = await schedule(
    'remind me in July',
    { at: `${year}-07-01T15:00`, reminder: 'renew it', text: 'Will do.' },
    { author: 'Bo', thread: 'team' },
  );
  await agent.hears(thread, new RegExp(`^Will do.\nSet for: \\w+day ${year}-07-01 15:00 \\(Asia/Tokyo\\)`));
  expect(agent.model.asksOf('router').at(-1)!.triggers[0]!.localTime).toMatch(/^\w+day \d{4}-.* \(Asia\/Tokyo\)$/);
  expect(await agent.list('/routines')).toContainEqual(
    expect.objectContaining({ id, next: `${year}-07-01T06:00:00.000Z` }),
  );
  expect((await agent.cli(['routines'])).output).toContain(`${year}-07-01 15:00 Asia/Tokyo  once  renew it`);
  expect((await agent.cli(['routines', '--cancel', id])).code).toBe(0);
  await agent.temporal.workflow.getHandle(`routine-${id}`).result();
  expect(await routineTriggers(id)).toEqual([]);
});

test('a reminder that falls due while it is off is said once afterwards, without a model', async () => {
  const { id, thread } = await schedule('remind me shortly', { at: '3s', reminder: 'stretch' });
  const calls = agent.model.asks.length;
  await agent.process.stop();
  await agent.start();
  await agent.hears(thread, 'Reminder: stretch');
  expect((await agent.allSaid(thread)).filter((text) => text.startsWith('Reminder'))).toHaveLength(1);
  expect(agent.model.asks).toHaveLength(calls);
  expect(await agent.list('/routines')).not.toContainEqual(expect.objectContaining({ id }));
});

test('"weekdays at 9" in Berlin stays at 09:00, once a day, when summer time ends', async () => {
  const { id } = await schedule('weekdays at 9', { cron: '0 9 * * 1-5', reminder: 'stand-up' });
  await until('the Schedule', () => isScheduled(id));
  const at = (day: string) => ({ seconds: Date.parse(day) / 1000 }) as never;
  const { startTime } = await agent.temporal.workflowService.listScheduleMatchingTimes({
    namespace: 'default',
    scheduleId: id,
    startTime: at('2037-10-22'),
    endTime: at('2037-10-28'),
  });
  expect(startTime.map(({ seconds }) => new Date(Number(seconds) * 1000).toISOString().slice(5, 16))).toEqual([
    '10-22T07:00',
    '10-23T07:00',
    '10-26T08:00',
    '10-27T08:00',
  ]);
  await agent.api('DELETE', `/routines/${id}`);
});

test("a routine starts a Ticket in its creator's name, says only the result, and runs each occurrence once", async () => {
  const goal = 'summarise the open pull requests';
  const { id, thread } = await schedule(
    'every year, summarise',
    { cron: YEARLY, goal },
    { author: 'Bo', thread: 'reviews' },
  );
  agent.model.decide(goal, [
    { action: 'start', goal, text: 'On it.' },
    { action: 'schedule', cron: '* * * * *', goal },
  ]);
  await occur(id);
  await occur(id);
  expect(await routineTriggers(id)).toHaveLength(1);

  const { mandate } = await until('its Ticket', async () => (await agent.tickets()).find((each) => each.goal === goal));
  expect(mandate).toMatchObject({ author: 'Bo', role: 'member', origin: 'requested' });
  const task = await agent.taskOf({ trigger: mandate.trigger!, thread });
  expect((await task.finish('Two are open.')).slice(1)).toEqual([
    'Part of that was not done: a routine authorises only start, reply and ignore.',
    'Two are open.',
  ]);
});

test("a routine has its creator's present authority", async () => {
  const { id } = await schedule(
    'every year, deploy',
    { cron: YEARLY, goal: 'deploy' },
    { author: 'Bo', thread: 'deploys' },
  );
  await agent.configure({ people: PEOPLE.slice(0, 1) });
  await occur(id);
  expect(await routineTriggers(id)).toEqual([expect.stringContaining('Bo is no longer a member')]);
});

test('routines are listed and cancelled in conversation, by their creator or an owner', async () => {
  const secret = await schedule('a private one', { cron: YEARLY, reminder: 'see the dentist' });
  const { id, thread } = await schedule(
    'a public one',
    { cron: YEARLY, reminder: 'water plants' },
    { thread: 'office' },
  );
  await until('the Schedule', () => isScheduled(id));

  agent.model.holdRouter = true;
  const bos = await agent.say('cancel the plants', { author: 'Bo' });
  (await agent.model.next('router')).reply(tool('recall', { list: 'routines' }));
  const listed = await agent.model.next('router');
  expect(listed.results[0]).toContain(id);
  expect(listed.results[0]).not.toContain(secret.id);
  agent.model.holdRouter = false;
  agent.model.decide('cancel the plants', { action: 'cancel', id });
  listed.reply(route({ trigger: bos.trigger, action: 'cancel', id }));
  await agent.hears(bos.thread, 'only Ada or an owner can cancel that');

  await agent.say('cancel the plants', { thread });
  await agent.hears(thread, 'Cancelled: water plants');
  await until('the Schedule to go', async () => !(await isScheduled(id)));
});

test('a time that cannot be kept is refused with the reason', async () => {
  agent.model.decide('remind me yesterday', { action: 'schedule', at: '2020-01-01T09:00', reminder: 'too late' });
  await agent.hears((await agent.say('remind me yesterday')).thread, 'that time has passed');
});
