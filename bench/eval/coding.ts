/** One coding task. The Router is scripted and the Worker is not. What the model writes runs only in the sandbox. */
import { Refusal } from '../../domain/errors.js';
import type { Agent } from '../../test/support/agent.js';
import { git, repository } from '../../test/support/files.js';
import { tool } from '../../test/support/model.js';
import type { Task } from '../../test/support/task.js';
import { checkScript, type CodingTask, PASSED } from './cases.js';
import { accountOf, type Trial, variablesFor, whileAnswering, withInstance } from './instance.js';
import type { Coded, Spent } from './results.js';

/** No network, and no way to ask for more. */
const POLICY = { hosts: [], approvals: 'never' };

async function requireSandbox(agent: Agent): Promise<void> {
  const [machine] = await agent.list<{ sandbox: string }>('/machines');
  if (machine?.sandbox !== 'on')
    throw new Refusal(
      'The coding tasks need the sandbox: see docs/machines.md, or leave them out with --only routing.',
    );
}

/** The self-check's Worker. */
async function solve(task: Task, { solution }: CodingTask): Promise<void> {
  for (const [path, content] of Object.entries(solution)) await task.complete(tool('write', { path, content }));
  await task.run('git add . && git commit --message Solve');
  await task.finish();
}

async function work(agent: Agent, codingTask: CodingTask, trial: Trial, repo: string) {
  await requireSandbox(agent);
  const task = await agent.task(codingTask.ask);
  if (!trial.endpoint) await solve(task, codingTask);
  const atWork = (status: string) => status === 'queued' || status === 'working';
  await whileAnswering(agent, trial, async () => {
    const { status, usage } = await task.view();
    return !atWork(status) || (usage as Spent).calls >= trial.steps;
  });

  const { status, branch } = await task.view();
  if (atWork(status)) await agent.api('POST', `/tickets/${task.id}/stop`);
  const arrived = branch !== null && git(repo, 'branch', '--list', branch) !== '';
  return {
    ending: atWork(status) ? 'cut off' : status,
    folder: (await task.diff()).patch,
    branch: arrived ? `${git(repo, 'diff', '--binary', 'main', branch)}\n` : '',
    ...(await accountOf(agent, trial)),
  };
}

/** A second instance lends its sandbox, so that the first never holds the check. */
function check(codingTask: CodingTask, patches: Record<'folder' | 'branch', string>) {
  const repo = repository({
    ...codingTask.files,
    '.hidden/folder': patches.folder,
    '.hidden/branch': patches.branch,
    '.hidden/check': checkScript(codingTask),
  });
  return withInstance({ workspaces: [repo], policy: { ...POLICY, jobTime: '30s' } }, async (agent) => {
    const task = await agent.task('Run the hidden check.');
    const passes = async (patch: string) => {
      const apply = `git reset -q --hard && git clean -qfdx && git apply .hidden/${patch}`;
      const output = await task.run(`${apply} && node --input-type=module < .hidden/check`);
      return output.split('\n').includes(PASSED);
    };
    return { solved: await passes('folder'), delivered: await passes('branch') };
  });
}

export async function runTask(codingTask: CodingTask, trial: Trial): Promise<Coded> {
  const repo = repository(codingTask.files);
  const env = variablesFor('WORKER', trial.endpoint);
  const { folder, branch, ...rest } = await withInstance(
    { workspaces: [repo], policy: POLICY, env, settings: trial.settings },
    (agent) => work(agent, codingTask, trial, repo),
  );
  // The check fails on the files as they were given, which a unit test shows.
  const verdict =
    (folder + branch).trim() === '' ? { solved: false, delivered: false } : await check(codingTask, { folder, branch });
  return { type: 'task', id: codingTask.id, ...verdict, ...rest };
}
