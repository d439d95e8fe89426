import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useAgent } from '../support/agent.js';
import { git, repository, scratch } from '../support/files.js';
import { tool } from '../support/model.js';
import { until } from '../support/wait.js';

const repo = repository({ 'a.txt': 'a\n' });
const monorepo = repository({ 'AGENTS.md': 'Outer rules.', 'packages/web/AGENTS.md': 'Inner rules.' });
const plain = scratch({ 'notes.txt': 'old' });
const newborn = scratch();
git(newborn, 'init');
const agent = useAgent({ workspaces: [repo, join(monorepo, 'packages/web'), plain, newborn] });

const taskIn = (folder: string, text: string) => agent.task(text, {}, { workspace: basename(folder) });
const COMMIT = 'git add -A && git commit -qm Change';

test('Tickets on one repository get a clone and a branch each', async () => {
  const tasks = [await taskIn(repo, 'first'), await taskIn(repo, 'second')];
  for (const task of tasks) await task.run(`echo ${task.id} > a.txt && ${COMMIT}`);
  for (const task of tasks) {
    await task.finish();
    expect(git(repo, 'show', `${(await task.view()).branch}:a.txt`)).toBe(task.id);
  }
  expect(git(repo, 'status', '--short', '--branch')).toBe('## main');
});

test('a report names what was left uncommitted, and no branch appears without a commit', async () => {
  const task = await taskIn(repo, 'forgetful');
  await task.run('echo b > a.txt; echo new > b.txt');
  const [said] = await task.finish('Fixed and committed.');
  const { branch, folder } = await task.view();
  expect(said).toBe(`Fixed and committed.\n\nNot committed, and left in ${folder}: a.txt, b.txt.`);
  expect(branch).toBeNull();
});

test("neither a push nor the file tools change the person's checkout", async () => {
  const task = await taskIn(repo, 'careless');
  expect(await task.run(`echo c > a.txt && ${COMMIT} && git push origin HEAD:refs/heads/pushed`)).not.toMatch(
    /^Exit code 0/,
  );
  await task.run(`ln -s ${repo} link`);
  for (const path of [join(repo, 'a.txt'), 'link/new.txt']) {
    expect(await task.use(tool('write', { path, content: 'x' }))).toContain("the person's own checkout");
  }
  expect(git(repo, 'branch', '--list', 'pushed')).toBe('');
  expect(git(repo, 'status', '--short')).toBe('');
});

test("bringing the branch back runs none of the clone's hooks or configuration", async () => {
  const trace = join(scratch(), 'ran');
  const task = await taskIn(repo, 'hostile clone');
  const trap = `touch ${trace}`;
  const keys = [
    'core.fsmonitor',
    'uploadpack.packObjectsHook',
    'filter.x.clean',
    'diff.external',
    'core.alternateRefsCommand',
  ];
  const hooks = ['reference-transaction', 'post-index-change', 'post-update'];
  await task.run(
    [
      `echo '* filter=x' > .gitattributes && ${COMMIT} && echo dirty > a.txt`,
      ...keys.map((key) => `git config ${key} '${trap}'`),
      'mkdir -p .git/hooks',
      ...hooks.map((hook) => `printf '#!/bin/sh\\n${trap}' > .git/hooks/${hook} && chmod +x .git/hooks/${hook}`),
    ].join(' && '),
  );
  await task.finish();
  expect(git(repo, 'show', `${(await task.view()).branch}:.gitattributes`)).toBe('* filter=x');
  expect(existsSync(trace)).toBe(false);
});

test('a branch that the person has added to is left alone', async () => {
  const task = await taskIn(repo, 'two rounds');
  await task.run(`echo 1 > a.txt && ${COMMIT}`);
  await task.finish();
  const branch = (await task.view()).branch!;
  const theirs = git(repo, 'commit-tree', `${branch}^{tree}`, '-p', branch, '-m', 'Mine');
  git(repo, 'update-ref', `refs/heads/${branch}`, theirs);

  await task.say('once more');
  await task.run(`echo 2 > a.txt && ${COMMIT}`);
  expect((await task.finish()).at(-1)).toContain(`${branch}-2`);
  expect(git(repo, 'rev-parse', branch)).toBe(theirs);
  expect(git(repo, 'show', `${branch}-2:a.txt`)).toBe('2');
});

test('what a stopped Ticket had committed still reaches the repository', async () => {
  const task = await taskIn(repo, 'half way');
  await task.run(`git switch -qc my-own && echo half > a.txt && ${COMMIT}`);
  await task.say('stop');
  const branch = await until('the branch', async () => (await task.view()).branch);
  expect(git(repo, 'show', `${branch}:a.txt`)).toBe('half');
});

test('a folder inside a repository gets the instructions of both', async () => {
  const task = await taskIn('web', 'inner');
  expect((await task.next()).cards[0]).toMatchObject({
    source: monorepo,
    folder: expect.stringMatching(/work\/packages\/web$/),
    instructions: 'Outer rules.\n\nInner rules.',
  });
});

test('a folder that is no repository is worked in place', async () => {
  writeFileSync(join(plain, 'notes.txt'), 'old');
  const task = await taskIn(plain, 'plain');
  await task.run('echo -n new > notes.txt');
  expect(await task.finish()).toEqual(['Done.']);
  expect(readFileSync(join(plain, 'notes.txt'), 'utf8')).toBe('new');
});

test('a repository with no commit yet gets its first on a branch', async () => {
  const task = await taskIn(newborn, 'newborn');
  await task.run(`echo hi > a.txt && ${COMMIT}`);
  await task.finish();
  expect(git(newborn, 'show', `${(await task.view()).branch}:a.txt`)).toBe('hi');
});

test('a made-up workspace starts nothing, and the person is told which there are', async () => {
  agent.model.decide('somewhere', { action: 'start', workspace: 'nowhere', text: 'On it.' });
  const { thread } = await agent.say('somewhere');
  expect(await agent.allSaid(thread)).toEqual([
    expect.stringContaining(`no workspace "nowhere"; there are ${basename(repo)}`),
  ]);
});
