import { expect, test } from '@jest/globals';
import { openPull } from '../../support/forge.js';
import { REPO } from '../../support/github.js';
import { tool } from '../../support/model.js';
import { Task } from '../../support/task.js';
import { until } from '../../support/wait.js';
import { agent, github, newTask } from './instance.js';

export function mergingTests(): void {
  async function askToMerge(task: Task, number: number): Promise<string> {
    await task.reply(tool('merge', { number }));
    return (await until('a request', async () => (await agent.list<{ id: string }>('/approvals'))[0])).id;
  }
  const decide = (id: string, verdict: string) => agent.api('POST', `/approvals/${id}`, { verdict });

  test('takes an approval of that very commit, and ends the Ticket', async () => {
    const task = await newTask();
    const { number } = await openPull(task);
    await decide(await askToMerge(task, number), 'denied');
    expect(await task.outcome()).toContain('it was denied');

    const stale = await askToMerge(task, number);
    const head = github.commitTo((await task.view()).branch!);
    await decide(stale, 'ticket');
    expect(await task.outcome()).toContain('has changed since');
    expect(github.requests(/merge$/)).toEqual([]);

    await decide(await askToMerge(task, number), 'once');
    await task.becomes('done');
    expect(github.requests(/merge$/)).toMatchObject([{ body: { sha: head, merge_method: 'merge' } }]);
  });

  test('with no approvers, nobody can approve', async () => {
    await agent.configure({ repos: [{ name: REPO, approvers: [] }] });
    const task = await newTask();
    const { number } = await openPull(task);
    expect(await task.complete(tool('merge', { number }))).toContain('names nobody who can give it');
  });
}
