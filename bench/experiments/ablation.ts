/** One run of the ablation: a working day, under one arm. */
import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import type { TriggerView } from '../../test/support/agent.js';
import { git, repository, scratch } from '../../test/support/files.js';
import type { AblationRun, Arm, Work } from './results.js';
import { type Endpoint, type Posted, Stage } from './stage.js';
import { type Message, type Task, workingDay } from './workload.js';

/** Beyond the work itself, for each task. */
const PATIENCE_MS = 60_000;

/** `./run <name>` only takes time. The files that it touches in `marks` say when it began and ended. */
function workspaceFor(tasks: Task[], marks: string): string {
  const folder = repository({
    run: [
      '#!/bin/sh -e',
      'seconds=$(cat "$(dirname "$0")/seconds/$1")',
      `touch "${marks}/$1.began"`,
      'sleep "$seconds"',
      `touch "${marks}/$1.ended"`,
      'echo "$1 finished without errors"',
    ].join('\n'),
    ...Object.fromEntries(tasks.map(({ name, workMs }) => [`seconds/${name}`, String(workMs / 1000)])),
  });
  chmodSync(join(folder, 'run'), 0o755);
  git(folder, 'commit', '--all', '--message', 'Make it executable');
  return folder;
}

/** No Ticket subscribes to a new Thread, so the Router has to read the message and attach it. */
const viaRouter = (message: Message, index: number): Message =>
  message.follows ? { ...message, thread: `${message.thread}-${index}` } : message;

async function isAtRest({ agent }: Stage, posted: Posted[]): Promise<boolean> {
  if ((await agent.list('/tickets?status=open&limit=1')).length > 0) return false;
  const candidates = await agent.list<TriggerView>('/triggers?kind=candidate&limit=1000');
  if (candidates.some(({ outcome }) => outcome.endsWith('sent to the Router'))) return false;
  for (const thread of new Set(posted.map(({ thread }) => thread))) {
    if ((await agent.api<{ busy: boolean }>('GET', `/threads/${thread}`)).busy) return false;
  }
  return true;
}

export function runAblation(name: Arm, seed: number, scale: number, endpoint?: Endpoint): Promise<AblationRun> {
  const { tasks, messages } = workingDay(seed, scale);
  const marks = scratch();
  const marked = (file: string) => statSync(join(marks, file), { throwIfNoEntry: false })?.mtimeMs;
  const setting = { endpoint, workspaces: [workspaceFor(tasks, marks)], workers: name === 'one-slot' ? 1 : undefined };

  return Stage.use(setting, async (stage) => {
    const posted = await stage.play(name === 'no-passthrough' ? messages.map(viaRouter) : messages);
    const addressed = posted.filter(({ message }) => message.addressed);
    const patienceMs = tasks.reduce((sum, { workMs }) => sum + workMs + PATIENCE_MS, 0);
    await stage.waitFor(() => isAtRest(stage, addressed), patienceMs);

    const tickets = await stage.agent.tickets();
    async function observe({ request, ...task }: Task): Promise<Work> {
      const post = posted.find(({ message }) => message === request);
      if (!post) throw new Error(`The request for ${task.name} was not taken: ${stage.observed().problems.join('\n')}`);
      const ticket = tickets.find(({ mandate }) => mandate.trigger === post.trigger);
      return {
        ...task,
        trigger: post.trigger,
        sent: post.sent,
        said: await stage.said(post.thread),
        ticket: ticket?.id,
        status: ticket?.status,
        began: marked(`${task.name}.began`),
        ended: marked(`${task.name}.ended`),
      };
    }
    const work = await pMap(tasks, observe, { concurrency: 1 });
    return { name, seed, scale, messages: posted.length, work, ...stage.observed() };
  });
}
