/** The one instance, and the one fake forge, that all of these tests share. */
import { useAgent } from '../../support/agent.js';
import { git, repository, scratch } from '../../support/files.js';
import { handIn, openPull } from '../../support/forge.js';
import { FakeGitHub, LISTED, REPO } from '../../support/github.js';
import { cloneOf } from '../../support/repositories.js';

export const github = await FakeGitHub.start();
export const checkout = scratch();
git(checkout, 'clone', '--quiet', github.origin, '.');
/** A project of the person's that has nothing to do with the forge. */
export const unrelated = repository({ 'cookie.txt': 'crumbs\n' });
export const shallow = cloneOf(github.origin, '--depth=1');
git(shallow, 'remote', 'set-url', 'origin', `git@work-account:${REPO}.git`);
export const agent = (github.agent = useAgent({
  env: github.env,
  settings: LISTED,
  workspaces: [checkout, unrelated, shallow],
}));

let tasks = 0;
export const newTask = (more: object = {}) => agent.task(`task ${++tasks}`, more, { workspace: REPO });

export async function inReview() {
  const task = await newTask();
  const pull = await openPull(task);
  await handIn(task);
  return { task, ...pull, topic: github.topics.get(pull.number)! };
}
