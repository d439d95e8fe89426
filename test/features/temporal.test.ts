/** What Temporal's Web UI shows of Tickets, and the waits that Temporal's timers end. */
import { beforeEach, describe, expect, test } from '@jest/globals';
import type { Connection } from '@temporalio/client';
import { DateTime } from 'luxon';
import { TASK_QUEUE } from '../../domain/workflows.js';
import { useAgent, useAgents } from '../support/agent.js';
import { withSql } from '../support/history.js';
import { report, tool } from '../support/model.js';
import { OVERHEARING } from '../support/settings.js';
import { ATTRIBUTES, eventsOf, fillWithKeywords, foundBy, timerOf, WorkerClock } from '../support/temporal.js';
import { until } from '../support/wait.js';
import { COUNTED_TOKENS_PER_CALL as CALL } from '../support/wire.js';

const look = tool('recall', { list: 'memories' });
const WORKING = "TicketStatus = 'working' AND TicketWaitsFor IS NULL";
const QUEUED = "TicketStatus = 'queued' AND TicketWaitsFor IS NULL";
const waitingFor = (what: string) => `TicketStatus = 'waiting' AND TicketWaitsFor = '${what}'`;

describe('with search attributes', () => {
  const clock = new WorkerClock();
  const agent = useAgent({ env: clock.env, settings: OVERHEARING, policy: { sandbox: 'off', ask: ['echo deploy'] } });
  const workflow = (id: string) => agent.temporal.workflow.getHandle(id);
  const shows = (task: { id: string }, search: string) => foundBy(agent.temporal, task, search);

  /** Does to the sweep what the start of a process does. */
  async function sweepAsAfterRestart(): Promise<void> {
    const signalArgs = [{ reasons: ['restart'], ids: [] }];
    await agent.temporal.workflow.signalWithStart('sweep', {
      workflowId: 'sweep',
      taskQueue: TASK_QUEUE,
      signal: 'wake',
      signalArgs,
    });
  }
  beforeEach(sweepAsAfterRestart);

  /** The sweep makes up for lost signals and late timers, so it would hide a missing one. */
  async function endSweep(): Promise<void> {
    await until('the sweep to rest', () => timerOf(agent.temporal, 'sweep'));
    await workflow('sweep').terminate();
  }

  async function timerAt(id: string, time: number): Promise<string | null | undefined> {
    const isThen = async () => {
      const timer = await timerOf(agent.temporal, id);
      // A timer starts a moment after its length was worked out.
      return timer && Math.abs(timer.at - time) < 60_000 && timer;
    };
    return (await until(`a timer of ${id} for ${new Date(time).toISOString()}`, isThen)).summary;
  }

  test('a search finds a Ticket by what it is doing, through every change', async () => {
    await agent.configure({ limits: { workers: 1 } });
    const task = await agent.task('change often');
    await task.next();
    await endSweep();
    await shows(task, `${WORKING} AND TicketMachine = 'local' AND TicketOrigin = 'requested'`);
    await task.reply(report('question', 'Teal or red?'));
    await shows(task, waitingFor('answer'));

    const other = await agent.task('take the only slot');
    await other.next();
    await task.say('Teal.');
    await shows(task, QUEUED);
    await task.steer('pause');
    await shows(task, waitingFor('resume'));
    await task.steer('resume');
    await shows(task, QUEUED);

    // The Router starts a queued Ticket's workflow, as its child, whatever happens to the Ticket before that.
    const last = await agent.task('wait in line');
    await other.finish();
    await shows(other, "TicketStatus = 'done' AND ExecutionStatus = 'Completed'");
    await task.next();
    await shows(task, WORKING);
    await task.ask('echo deploy');
    await shows(task, waitingFor('approval'));
    await agent.api('POST', `/tickets/${task.id}/stop`);
    await shows(task, "TicketStatus = 'stopped' AND TicketWaitsFor IS NULL AND ExecutionStatus = 'Completed'");
    await last.next();
    expect((await workflow(`ticket-${last.id}`).describe()).parentExecution?.workflowId).toBe(await agent.routerOf());
  });

  test("a subagent has its Ticket's origin, and a request changes that of speculation", async () => {
    agent.model.decide('the export hangs', { action: 'start', goal: 'Mend the export' });
    const task = await agent.taskOf(await agent.overhear('the export hangs', 'export'));
    const subagent = await task.subagent('look around');
    for (const each of [task, subagent]) await shows(each, `${WORKING} AND TicketOrigin = 'speculative'`);
    expect(await workflow(`ticket-${subagent.id}`).query('state')).toMatchObject({ parent: task.id });

    agent.model.decide('please mend the export', { action: 'attach', ticket: task.id });
    await agent.recorded((await agent.say('please mend the export')).trigger, 'adopted');
    await task.reply(look);
    await shows(task, "TicketOrigin = 'requested'");
    await task.say('stop');
    await shows(subagent, "TicketStatus = 'stopped'");
  });

  test('the query, the details and the summaries say what happens, and a tool step sets no attribute', async () => {
    const task = await agent.task('secret plans');
    const id = `ticket-${task.id}`;
    await task.use(tool('write', { path: 'secret.txt', content: 'secret' }));
    await task.run('cat secret.txt');
    await task.next();
    const upserts = (await eventsOf(agent.temporal, id)).filter(
      (event) => event.upsertWorkflowSearchAttributesEventAttributes,
    );
    expect(upserts).toHaveLength(1);
    expect(await workflow(id).query('state')).toMatchObject({ status: 'working', doing: 'stepping', calls: [] });
    expect(await workflow(await agent.routerOf()).query('state')).toMatchObject({ pauses: 0, slots: [task.id] });

    await task.reply(report('question', 'Which secret?'));
    await shows(task, waitingFor('answer'));
    const facts = { status: 'waiting', waitsFor: 'answer', machine: 'local', origin: 'requested' };
    expect(await workflow(id).query('state')).toMatchObject(facts);
    expect(await workflow(id).query('__temporal_workflow_metadata')).toMatchObject({
      currentDetails: `\`${task.id}\` is **waiting** for an answer. Its machine is \`local\`. A member asked for the work.`,
    });
    const summaries = (await eventsOf(agent.temporal, id)).flatMap(({ summary }) => summary ?? []).join('\n');
    expect(summaries).toMatch(
      /^Prepare the folder \(call_\w+\)$[^]*^Write a file \(call_\w+\)$[^]*^Run a command \(job_\w+\)\nStep after an answer from its machine$/m,
    );
    expect(summaries).not.toContain('secret');
  });

  test('a change that no signal told of is shown after a restart', async () => {
    const task = await agent.task('be moved');
    await task.reply(report('question', 'Where to?'));
    await shows(task, `${waitingFor('answer')} AND TicketMachine = 'local'`);
    await withSql(agent, `UPDATE tickets SET machine = NULL WHERE id = '${task.id}'`);
    await sweepAsAfterRestart();
    await shows(task, `${waitingFor('answer')} AND TicketMachine IS NULL`);
    await withSql(agent, `UPDATE tickets SET machine = 'local' WHERE id = '${task.id}'`);
  });

  test('an approval expires on its own timer, although one that was asked for earlier lasts longer', async () => {
    const patient = await agent.task('wait long');
    const expiresAt = await expiryOf(await patient.ask('echo deploy'));
    expect(await timerAt('approvalExpiry', expiresAt)).toBe('Wait until the next approval expires');

    await endSweep();
    agent.setPolicy({ approvalTime: '1s' });
    expect(await (await agent.task('wait briefly')).run('echo deploy')).toContain('not answered in time');
    await timerAt('approvalExpiry', expiresAt);
  });

  async function expiryOf(id: string): Promise<number> {
    const approvals = await agent.list<{ id: string; expiresAt: string }>('/approvals');
    return Date.parse(approvals.find((each) => each.id === id)!.expiresAt);
  }

  const midnightIn = (zone: string) => DateTime.now().setZone(zone).plus({ days: 1 }).startOf('day').toMillis();

  test('a Temporal that has lost its workflows gets the timers and the waiting Tickets back', async () => {
    await agent.configure({ timezone: 'Pacific/Chatham' });
    const task = await agent.task('outlast Temporal');
    const expiresAt = await expiryOf(await task.ask('echo deploy'));
    await shows(task, waitingFor('approval'));
    await timerAt('approvalExpiry', expiresAt);
    await timerAt('budgetRelease', midnightIn('Pacific/Chatham'));
    for (const id of ['approvalExpiry', 'budgetRelease', `ticket-${task.id}`]) await workflow(id).terminate();
    await shows(task, "ExecutionStatus = 'Terminated'");

    await sweepAsAfterRestart();
    await timerAt('approvalExpiry', expiresAt);
    await timerAt('budgetRelease', midnightIn('Pacific/Chatham'));
    await shows(task, `${waitingFor('approval')} AND ExecutionStatus = 'Running'`);
  });

  test('if the day ends without the timer, as on a computer that slept, the sweep has the budget released', async () => {
    const task = await agent.task('sleep through midnight');
    await task.next();
    await agent.configure({ limits: { dailyTokens: CALL } });
    await task.reply(look);
    await task.becomes('waiting');
    await withSql(agent, "UPDATE usage SET at = at - interval '1 day'");
    expect((await task.next()).results).toEqual(['Nothing was found.']);
  });

  test("the day's budget is released at midnight in the settings' zone, for Tickets and the Router", async () => {
    const task = await agent.task('overnight');
    await task.next();
    const limits = { dailyTokens: CALL };
    for (const timezone of ['America/St_Johns', 'Asia/Kathmandu']) {
      await agent.configure({ limits, timezone });
      expect(await timerAt('budgetRelease', midnightIn(timezone))).toBe('Wait until midnight');
    }
    await task.reply(look);
    await shows(task, waitingFor('budget'));
    const { thread } = await agent.say('hello', { author: 'Bo' });
    await agent.hears(thread, "Today's budget");
    await endSweep();

    clock.setTo(midnightIn('Asia/Kathmandu') - 2000);
    await workflow('budgetRelease').signal('wake', { reasons: ['restart'], ids: [] });
    expect((await task.next()).results).toEqual(['Nothing was found.']);
    await agent.hears(thread, /^ok$/);
    // The Router's own pause may have ended too, so only its history shows that it was woken.
    const router = await agent.routerOf('Bo');
    await until('the Router to be told of midnight', async () => {
      for await (const { runId } of agent.temporal.workflow.list({ query: `WorkflowId = '${router}'` })) {
        const events = await eventsOf(agent.temporal, router, runId);
        const signals = events.map((event) => event.workflowExecutionSignaledEventAttributes?.input?.payloads?.[0]);
        if (signals.some((payload) => Buffer.from(payload?.data ?? []).includes('midnight'))) return true;
      }
      return false;
    });
  });
});

describe('in a namespace that has no room for search attributes', () => {
  const newAgent = useAgents();

  test('work goes on after one notice, and the attributes are set once they can be', async () => {
    const clock = new WorkerClock();
    const agent = await newAgent({ env: clock.env });
    const others = await fillWithKeywords(agent.temporal);
    await agent.start();
    const task = await agent.task('unlisted');
    expect(await task.run('echo fine')).toContain('fine');
    await task.reply(report('question', 'More?'));
    const handle = agent.temporal.workflow.getHandle(`ticket-${task.id}`);
    await until('the state', async () => (await handle.query<{ waitsFor: string }>('state')).waitsFor === 'answer');

    const { operatorService } = agent.temporal.connection as Connection;
    await operatorService.removeSearchAttributes({ namespace: agent.namespace, searchAttributes: others });
    // The Temporal worker checks again after a minute, and the sweep after that has the Tickets shown.
    clock.setTo(Date.now() + 120_000);
    await until('the attributes', async () => {
      await agent.temporal.workflow.getHandle('sweep').signal('wake', { reasons: ['restart'], ids: [] });
      return (await handle.describe()).typedSearchAttributes.get({ name: 'TicketStatus', type: 'KEYWORD' });
    });
    await foundBy(agent.temporal, task, waitingFor('answer'));
    expect(agent.process.output.match(/Could not register search attributes.*/g)).toEqual([
      expect.stringContaining(`create ${ATTRIBUTES.join(', ')} in that namespace`),
    ]);
  });
});
