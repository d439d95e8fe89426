/** How the API puts the first run's questions to the `start` that forked it, over their IPC channel. */
import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { on } from 'node:events';
import { messageOf, Refusal } from '../domain/errors.js';
import type { FirstRun } from '../domain/settings/setup.js';

export interface Question {
  id: string;
  about: keyof FirstRun;
  given?: unknown;
}

interface Reply {
  id: string;
  answer?: unknown;
  refusal?: string;
}

export async function askStart<About extends keyof FirstRun>(
  about: About,
  ...[given]: Parameters<FirstRun[About]>
): Promise<Awaited<ReturnType<FirstRun[About]>>> {
  const id = randomUUID();
  const replies = on(process, 'message') as AsyncIterable<[Reply]>;
  process.send?.({ question: { id, about, given } satisfies Question });
  for await (const [reply] of replies) {
    if (reply.id !== id) continue;
    if (reply.refusal !== undefined) throw new Refusal(reply.refusal);
    return reply.answer as Awaited<ReturnType<FirstRun[About]>>;
  }
  throw new Error('The channel to "start" has closed.');
}

export async function reply(
  child: ChildProcess,
  question: Question,
  answer: (question: Question) => Promise<unknown>,
): Promise<void> {
  const outcome = await answer(question).then(
    (value) => ({ answer: value }),
    (error: unknown) => ({ refusal: messageOf(error) }),
  );
  // A part that has died meanwhile needs no answer.
  child.send({ id: question.id, ...outcome } satisfies Reply, () => {});
}
