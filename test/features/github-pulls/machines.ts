import { existsSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { branchOf } from '../../../domain/forge/forge.js';
import { PINNED_NAME } from '../../../domain/machines/gateway.js';
import { readIfThere } from '../../../runtime/files.js';
import { git } from '../../support/files.js';
import { commit, handIn, openPull, publish, TEXTS } from '../../support/forge.js';
import { REPO } from '../../support/github.js';
import { useLaptops } from '../../support/laptop.js';
import { pool } from '../../support/pool.js';
import { until } from '../../support/wait.js';
import { agent, github } from './instance.js';

export function machineTests(): void {
  const newLaptop = useLaptops(agent);

  test('on demand is not kept through a review, and the next one starts from the pull request', async () => {
    const { folder, settings } = pool();
    await agent.configure(settings);
    const task = await agent.task('on a machine on demand', {}, { machine: 'box', workspace: REPO });
    const { number } = await openPull(task);
    await handIn(task);
    await until('the teardown', () => existsSync(join(folder, 'stopped')));

    await github.comment(github.topics.get(number)!, 'ada', 'One more.');
    expect((await task.next()).cards).toContainEqual(
      expect.objectContaining({ text: expect.stringContaining('is gone') }),
    );
    await task.switchTo('box');
    await commit(task, 'three');
    expect(await task.complete(publish())).toMatch(/^Pushed/);
    expect(git(github.origin, 'show', `${(await task.view()).branch}:a.txt`)).toBe('one\ntwo\nthree');
    await task.say('stop');
    await until('the other teardown', () => readIfThere(join(folder, 'stopped'))?.trim().includes('\n'));
  });

  test('clones only the repositories that its owner allows', async () => {
    const laptop = await newLaptop({ repos: ['acme/other'] }).join();
    agent.model.decide('on my laptop', { action: 'start', machine: laptop.name, workspace: REPO });
    await agent.hears((await agent.say('on my laptop')).thread, `may not clone ${REPO}`);
  });

  test('that has been taken over can push only commits, to the one branch of an open push', async () => {
    const laptop = await newLaptop().join();
    const task = await agent.task('push from my laptop', {}, { machine: laptop.name, workspace: REPO });
    await task.run('true');
    const [finished] = (await task.view()).jobs;
    await laptop.process!.stop('SIGKILL');
    await task.reply(publish(TEXTS));
    const push = await until('the push', async () => (await task.view()).jobs[1]);

    const { url, token, certificate } = laptop.credential;
    function post(call: string, service: string, commands: string[], bearer = token): Promise<string> {
      const options = {
        method: 'POST',
        ca: certificate,
        servername: PINNED_NAME,
        headers: { authorization: `Bearer ${bearer}` },
      };
      const lines = commands.map((line) => `${(line.length + 4).toString(16).padStart(4, '0')}${line}`);
      return new Promise((resolve, reject) => {
        request(`${url}/calls/${call}/git/${service}`, options, (answer) => resolve(text(answer)))
          .on('error', reject)
          .end(`${lines.join('')}0000`);
      });
    }
    const [main, none] = [github.tipOf('main'), '0'.repeat(40)];
    const own = `refs/heads/${branchOf(task.id)}`;
    const command = (to: string, ref: string) => `${main} ${to} ${ref}\0report-status`;
    expect(await post(push.id, 'git-receive-pack', [command(main, 'refs/heads/main')])).toContain('Only commits for');
    expect(await post(push.id, 'git-receive-pack', [command(main, 'refs/tags/v1')])).toContain('Only commits for');
    expect(await post(push.id, 'git-receive-pack', [command(none, own)])).toContain('Only commits for');
    expect(await post(push.id, 'git-receive-pack', [command(main, own), command(main, 'refs/heads/main')])).toContain(
      'Only one branch',
    );
    expect(await post(push.id, 'git-upload-pack', [], agent.credential.token)).toContain('no open call');
    expect(await post(finished!.id, 'git-upload-pack', [])).toContain('no open call');

    github.intercept = (heard) =>
      void (
        heard.route.endsWith('{repo}') &&
        heard.response
          .writeHead(200, { 'content-type': 'application/json' })
          .end(JSON.stringify({ default_branch: branchOf(task.id) }))
      );
    expect(await post(push.id, 'git-receive-pack', [command(main, own)])).toContain(
      'default branch is never pushed to',
    );
  });
}
