import { setImmediate } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { DateTime } from 'luxon';
import { deleteSchedule, writeSchedule } from '../../activities/routine-schedules.js';
import { nextTime, timingOf } from '../../domain/routines/routines.js';
import { scheduleTimes } from '../../domain/routines/schedule-times.js';
import { useAgent } from '../support/agent.js';
import { serveFeed } from '../support/feed.js';
import { withSql } from '../support/history.js';
import { route, tool } from '../support/model.js';
import { until } from '../support/wait.js';

const PEOPLE = [
  { name: 'Ada', role: 'owner', timezone: 'Europe/Berlin' },
  { name: 'Bo', timezone: 'Asia/Tokyo' },
];
const feed = await serveFeed();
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

async function matchingTimes(scheduleId: string, from: string, to: string): Promise<string[]> {
  const at = (time: string) => ({ seconds: Date.parse(time) / 1000 }) as never;
  const { startTime } = await agent.temporal.workflowService.listScheduleMatchingTimes({
    namespace: agent.namespace,
    scheduleId,
    startTime: at(from),
    endTime: at(to),
  });
  return startTime.map(({ seconds }) => new Date(Number(seconds) * 1000).toISOString());
}

const untilStored = (id: string, condition: string) =>
  until(
    condition,
    async () => (await withSql(agent, `SELECT FROM routines WHERE id = '${id}' AND ${condition}`)).length,
  );

const withoutYear = (time: string) => time.slice(5, 16);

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
  expect((await matchingTimes(id, '2037-10-22', '2037-10-28')).map(withoutYear)).toEqual([
    '10-22T07:00',
    '10-23T07:00',
    '10-26T08:00',
    '10-27T08:00',
  ]);
  await agent.api('DELETE', `/routines/${id}`);
});

describe('a Schedule acts at the times that code confirms', () => {
  const [BERLIN, NEW_YORK, LORD_HOWE] = ['Europe/Berlin', 'America/New_York', 'Australia/Lord_Howe'];
  let made = 0;

  /** The times at which Temporal would act, having checked that they are those which the routine itself gives. */
  async function actions(given: string, timezone: string, from: string, to: string): Promise<string[]> {
    const timing = timingOf({ cron: given, timezone });
    const id = `trial-${++made}`;
    await writeSchedule(agent.temporal, '', id, scheduleTimes(timing.cron!, timezone, Date.parse('2027-01-01')));
    const times = await matchingTimes(id, from, to);
    await deleteSchedule(agent.temporal, '', id);
    const confirmed: string[] = [];
    for (let at = nextTime(timing, new Date(from)); at <= new Date(to); at = nextTime(timing, at)) {
      confirmed.push(at.toISOString());
      // A process that is busy for long does not notice that the API has closed an idle connection.
      await setImmediate();
    }
    expect(times).toEqual(confirmed);
    return times;
  }

  // All times are in UTC, in 2027.
  test.each([
    ['30 2 * * *', BERLIN, '03-27T00', '03-29T12', '03-27T01:30 03-28T01:30 03-29T00:30'],
    ['30 2,3,9 * * 0', BERLIN, '03-27T00', '03-29T12', '03-28T01:30 03-28T07:30'],
    ['30 2 * * *', BERLIN, '10-30T00', '11-01T12', '10-30T00:30 10-31T00:30 11-01T01:30'],
    ['30 1 * * *', BERLIN, '10-30T00', '11-01T12', '10-30T23:30 11-01T00:30'],
    ['0 * * * *', BERLIN, '10-30T22', '10-31T02', '10-30T23:00 10-31T00:00 10-31T01:00 10-31T02:00'],
    ['*/30 * * * *', BERLIN, '10-31T00', '10-31T02', '10-31T00:30 10-31T01:00 10-31T01:30 10-31T02:00'],
    ['*/30 * * * *', BERLIN, '03-28T00', '03-28T02', '03-28T00:30 03-28T01:00 03-28T01:30 03-28T02:00'],
    ['30 2 * * *', NEW_YORK, '03-13T00', '03-15T12', '03-13T07:30 03-14T07:30 03-15T06:30'],
    ['30 1 * * *', NEW_YORK, '11-06T00', '11-08T12', '11-06T05:30 11-07T05:30 11-08T06:30'],
    ['15,40 2 * * *', LORD_HOWE, '10-02T00', '10-03T00', '10-02T15:40 10-02T15:45'],
    ['45 1 * * *', LORD_HOWE, '04-03T00', '04-05T00', '04-03T14:45 04-04T15:15'],
    ['0 0 * * *', 'America/Santiago', '09-04T00', '09-06T12', '09-04T04:00 09-05T04:00 09-06T03:00'],
    ['0 9 * * SUN', 'America/Santiago', '09-04T00', '09-06T12', '09-05T12:00'],
    ['0 9 * * SAT', 'America/Santiago', '09-04T00', '09-06T12', '09-04T13:00'],
    ['30 23 * * SAT', 'America/Nuuk', '03-27T00', '03-29T12', '03-28T01:30'],
    ['0 9 L * *', 'UTC', '01-01T00', '05-01T00', '01-31T09:00 02-28T09:00 03-31T09:00 04-30T09:00'],
    ['0 9 15,L 2 ?', 'UTC', '01-01T00', '12-31T00', '02-15T09:00 02-28T09:00'],
    ['0 9 * * MON#2', 'UTC', '01-01T00', '04-01T00', '01-11T09:00 02-08T09:00 03-08T09:00'],
    ['0 9 * * 5#5', 'UTC', '01-01T00', '06-01T00', '01-29T09:00 04-30T09:00'],
    ['0 9 * * FRIL', 'UTC', '01-01T00', '05-01T00', '01-29T09:00 02-26T09:00 03-26T09:00 04-30T09:00'],
    ['30 2 * 3,10 7L', BERLIN, '01-01T00', '12-31T00', '03-28T01:30 10-31T00:30'],
    ['50/5 9 */20 jan/6 *', 'UTC', '01-02T00', '07-02T00', '01-21T09:50 01-21T09:55 07-01T09:50 07-01T09:55'],
    ['0 9 * * 1/3', 'UTC', '01-04T00', '01-11T00', '01-04T09:00 01-07T09:00 01-10T09:00'],
    ['0 9 * * sat-sun', 'europe/berlin', '01-04T00', '01-11T00', '01-09T08:00 01-10T08:00'],
    ['0 9 1 7 *', 'PST', '01-01T00', '12-31T00', '07-01T16:00'],
  ])('%s in %s, from %s', async (cron, timezone, from, to, expected) => {
    const times = await actions(cron, timezone, `2027-${from}:00Z`, `2027-${to}:00Z`);
    expect(times.map(withoutYear).join(' ')).toBe(expected);
  });

  test('the last day of February follows the leap years', async () => {
    expect((await actions('0 9 L 2 *', 'UTC', '2027-01-01', '2030-01-01')).map(withoutYear)).toEqual([
      '02-28T09:00',
      '02-29T09:00',
      '02-28T09:00',
    ]);
  });

  test('a routine that runs every minute misses none', async () => {
    expect(await actions('* * * * *', BERLIN, '2027-10-30T22:00Z', '2027-10-31T04:00Z')).toHaveLength(360);
  });

  /** 02:30 on the last Sunday of March, which Berlin skips in every year. */
  const SKIPPED = { cron: '30 2 * 3 0L', reminder: 'change the clocks' };
  const nextAction = async (id: string) =>
    (await agent.temporal.schedule.getHandle(id).describe()).info.nextActionTimes[0]?.toISOString();

  test('from the request to the next action, for a time that is skipped', async () => {
    const { id, thread } = await schedule('when summer time begins', SKIPPED, { thread: 'clocks' });
    await until('the Schedule', () => isScheduled(id));
    const next = (await nextAction(id))!;
    expect(next).toMatch(/-03-\d\dT01:30/);
    await agent.hears(thread, `First: Sunday ${next.slice(0, 10)} 03:30 (Europe/Berlin).`);
    expect(await agent.list('/routines')).toContainEqual(expect.objectContaining({ id, next }));
  });

  test("the first release's Schedule is put right, and stays paused if it was", async () => {
    const { id } = await schedule('at night', { cron: YEARLY, reminder: 'old' });
    await untilStored(id, 'synced');
    const handle = agent.temporal.schedule.getHandle(id);
    await handle.update((previous) => ({
      ...previous,
      spec: { calendars: [{ minute: 30, hour: 2, month: 'MARCH', dayOfWeek: 'SUNDAY' }], timezone: BERLIN },
      state: { paused: true },
    }));
    const year = DateTime.now().year + 1;
    const inMarch = () => matchingTimes(id, `${year}-03-25`, `${year}-04-01`);
    await until('the old times', async () => (await handle.describe()).state.paused);
    expect(await inMarch()).toEqual([]);

    const timing = JSON.stringify({ cron: '30 2 * 3 0', timezone: BERLIN });
    await withSql(agent, `UPDATE routines SET timing = '${timing}' WHERE id = '${id}'`);
    await agent.configure();
    expect(await until('the new times', async () => (await inMarch())[0])).toMatch(/T01:30/);
    expect((await handle.describe()).state.paused).toBe(true);
    await untilStored(id, `(timing ->> 'renew')::timestamptz > now()`);
    expect(await routineTriggers(id)).toEqual([]);
  });

  test('a first time that comes before Temporal has the Schedule is not lost', async () => {
    const { id, thread } = await schedule('just in time', { cron: YEARLY, reminder: 'hurry' }, { thread: 'late' });
    await untilStored(id, 'synced');
    await deleteSchedule(agent.temporal, '', id);
    const timing = JSON.stringify({ cron: YEARLY, timezone: BERLIN, first: '2020-01-01T08:00:00Z' });
    await withSql(agent, `UPDATE routines SET timing = '${timing}', synced = false WHERE id = '${id}'`);
    await agent.configure();
    await agent.hears(thread, 'Reminder: hurry');
    await occur(id);
    expect(await routineTriggers(id)).toHaveLength(1);
  });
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

test("a Worker's agenda has the right days of an Exchange feed, and warns of what it could not read", async () => {
  feed.publish(
    'UID:leave | SUMMARY:Leave | DTSTART;VALUE=DATE:20370301 | RRULE:FREQ=DAILY;UNTIL=20370302T230000Z',
    'UID:pay | SUMMARY:Payroll | DTSTART:20370130 | RRULE:FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1',
    'UID:bad | SUMMARY:Unclear | DTSTART:soon',
  );
  await agent.configure({ calendars: [{ name: 'work', owner: 'Ada', ics: feed.url }] });
  const task = await agent.task('what is on in March?');
  const agenda = await task.complete(tool('agenda', { from: '2037-03-01', to: '2037-03-31' }));
  expect(agenda.match(/03-\d\d(?=, all day)/g)).toEqual(['03-01', '03-02', '03-03', '03-30']);
  expect(agenda).toContain('could not be read, so a time that looks free may not be');
  await agent.trigger('"soon" is no date or time');
});
