/** What an operator has of spaces: the command line, metrics, the Watchdog's changes of settings, and deletion. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { resyncRoutines } from '../../../store/routines/resync.js';
import { Gate, scratch } from '../../support/files.js';
import { withSql } from '../../support/history.js';
import { bash, tool } from '../../support/model.js';
import { pool } from '../../support/pool.js';
import type { Accepted } from '../../support/views.js';
import { until } from '../../support/wait.js';
import { LEGAL, type Name, type Organisation, SHOP } from './organisation.js';

export function testUpkeep(organisation: Organisation): void {
  const { agent, tokens } = organisation;
  const cliOf = (name: Name, args: string[], env = {}) =>
    agent.cli(args, { env: { SUPER_AGENT_TOKEN: tokens[name], ...env } });

  test('a command works in the space that is named, or in that of its id, and says so only to those with a choice', async () => {
    const { thread } = await organisation.say('Di', 'the deed', { space: 'legal', thread: 'deeds' });
    const file = join(scratch({ 'deed.txt': 'signed' }), 'deed.txt');
    const [sent, di, cy, wrong, backup, exported] = await Promise.all([
      // The upload and the event stream name no Thread.
      cliOf('Di', ['send', '--thread', thread, '--file', file, '--wait', 'here it is']),
      cliOf('Di', ['status', '--space', 'legal'], { SUPER_AGENT_SPACE: 'shop' }),
      cliOf('Cy', ['status']),
      cliOf('Bo', ['tickets'], { SUPER_AGENT_SPACE: 'legal' }),
      agent.cli(['backup', '--space', 'legal']),
      agent.cli(['space', 'export', 'nowhere', 'nowhere.gz']),
    ]);
    expect(exported).toEqual({ code: 1, output: 'There is no space called "nowhere"; there are shop, legal.\n' });
    expect(sent).toEqual({ code: 0, output: expect.stringMatching(/^ok$/m) });
    expect(di.output).toMatch(/Space +legal; use --space for shop/);
    expect(cy).toEqual({ code: 0, output: expect.not.stringMatching(/\bspace/i) });
    expect(wrong).toEqual({ code: 1, output: expect.stringContaining('yours are shop') });
    expect(backup).toEqual({ code: 1, output: expect.stringContaining('space export') });
  });

  test("doctor checks a later space's own lists", async () => {
    await agent.configure({ spaces: [SHOP, { ...LEGAL, peers: [{ name: 'court', url: agent.model.url }] }] });
    const { output } = await agent.cli(['doctor', '--wait', '30s']);
    expect(output).toContain('In legal: The peer court cannot be asked');
    expect(output).not.toContain('In shop: The peer');
    agent.model.violations.length = 0;
  });

  test("metrics are labelled by space, and hold only the caller's", async () => {
    const labels = async (token?: string) => {
      const samples = (await (await agent.request('/metrics', {}, token)).text()).match(/^super_agent_.*/gm) ?? [];
      return [...new Set(samples.map((line) => /\{space="(\w+)"/.exec(line)?.[1]))].sort();
    };
    expect([await labels(), await labels(tokens.Cy), await labels(tokens.Ed)]).toEqual([
      ['legal', 'shop'],
      ['legal'],
      [],
    ]);
  });

  test("the Watchdog's model is shown its own space's settings, and its change goes to that space's entry", async () => {
    const legal = { ...LEGAL, prompts: { worker: 'Cite.' } };
    await agent.configure({ prompts: { router: 'Sell quinces.' }, spaces: [SHOP, legal] });
    const say = (text: string) => agent.api<Accepted>('POST', '/watchdog/messages?space=legal', { text });
    const { thread } = await say('be formal');
    const change = tool('change', { path: 'prompts.router.add', action: 'set', text: 'Be formal.' });
    (await agent.model.next('watchdog')).reply(tool('settings', {}), change);
    const ask = await agent.model.next('watchdog');
    expect(ask.results[0]).toMatch(/Cy[^]*Cite\./);
    expect(ask.results[0]).not.toMatch(/quinces|shop|Bo/);
    ask.reply('Here it is.');
    expect(await agent.hears(thread, 'would change')).not.toMatch(/quinces|shop/);

    const saved = async () => parse((await agent.api<{ yaml: string }>('GET', '/settings')).yaml) as object;
    const withPrompts = (prompts: object) => ({
      prompts: { router: 'Sell quinces.' },
      spaces: [SHOP, { ...LEGAL, prompts }],
    });
    await say('apply');
    await agent.hears(thread, 'is applied');
    expect(await saved()).toMatchObject(withPrompts({ worker: 'Cite.', router: { add: 'Be formal.' } }));
    await say('undo');
    await agent.hears(thread, 'is undone');
    expect(JSON.stringify(await saved())).not.toContain('Be formal.');
  });

  test('a closed space is deleted whole, through a crash, and its name then means an empty one', async () => {
    const machines = pool();
    const trial = { name: 'trial', people: ['Ed'] };
    await agent.configure({ spaces: [SHOP, LEGAL, { ...trial, ...machines.settings }] });
    const bridge = await agent.api<{ token: string }>('POST', '/tokens?space=trial', { name: 'relay', bridge: true });
    agent.model.decide('every year', { action: 'schedule', goal: 'Look around.', cron: '0 9 1 1 *' });
    await organisation.say('Ed', 'every year');
    const gate = new Gate();
    const task = await organisation.task('Ed', 'run on', {}, { machine: 'box' });
    await task.reply(bash(gate.command));
    await gate.started();
    const inTemporal = async () => {
      const ids: string[] = [];
      for await (const { scheduleId } of agent.temporal.schedule.list()) ids.push(scheduleId);
      for await (const { workflowId } of agent.temporal.workflow.list({ query: "ExecutionStatus = 'Running'" }))
        ids.push(workflowId);
      return ids.filter((id) => id.startsWith('trial:')).join();
    };
    await until('its Schedule', async () => (await inTemporal()).includes('trial:rtn_'));

    // This is what follows a rebuild of the embedded Temporal.
    const [routine] = await organisation.list<{ id: string }>('Ed', '/routines');
    const schedule = agent.temporal.schedule.getHandle(`trial:${routine!.id}`);
    await until(
      'it to be noted',
      async () => (await withSql(agent, 'SELECT FROM space_trial.routines WHERE synced')).length,
    );
    await schedule.delete();
    await resyncRoutines(agent.databaseUrl);
    await agent.configure({ spaces: [SHOP, LEGAL, { ...trial, ...machines.settings, language: 'en' }] });
    await until('the Schedule again', () => schedule.describe().then(Boolean, () => false));

    await expect(agent.api('DELETE', '/spaces/trial')).rejects.toThrow(/409.*Close it first/);
    await expect(agent.api('DELETE', '/spaces/shop')).rejects.toThrow(/409.*first space/);
    await agent.configure();
    expect(await organisation.status('Ada', 'DELETE', '/spaces/trial')).toBe(403);
    expect(await agent.cli(['space', 'delete', 'trial'], { input: 'y\n' })).toEqual({
      code: 1,
      output: expect.stringContaining('nothing was deleted'),
    });

    const deleting = agent.cli(['space', 'delete', 'Trial'], { input: 'trial\n' });
    await gate.killed();
    process.kill(agent.pidOf('worker'), 'SIGKILL');
    expect(await deleting).toEqual({ code: 0, output: expect.stringContaining('trial is deleted.') });
    expect(readFileSync(join(machines.folder, 'stopped'), 'utf8')).toMatch(/^box-/);
    expect(await withSql(agent, `SELECT FROM pg_namespace WHERE nspname = 'space_trial'`)).toEqual([]);
    expect((await agent.request(`/v1/threads/${task.thread}`, {}, bridge.token)).status).toBe(401);
    expect(await agent.list('/audit')).toContainEqual(
      expect.objectContaining({ event: 'space deleted', subject: 'trial' }),
    );
    expect(await agent.api('DELETE', '/spaces/trial')).toEqual({ name: 'trial', finished: true });
    await until('Temporal to have nothing of it', async () => (await inTemporal()) === '');

    // A signal that was on its way starts a workflow, which ends and is not retried.
    const late = await agent.temporal.workflow.start('router', {
      workflowId: 'trial:router',
      taskQueue: 'super-agent',
    });
    await expect(late.result()).rejects.toThrow();

    await agent.configure({ spaces: [SHOP, LEGAL, trial] });
    expect([await organisation.list('Ed', '/tickets'), await organisation.list('Ed', '/routines')]).toEqual([[], []]);
    await agent.configure();
    await agent.api('DELETE', '/spaces/trial');
  });
}
