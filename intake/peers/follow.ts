/** Follows a task by the change feed, so it makes no difference which process moves it on. */
import type { StreamResponse } from '@a2a-js/sdk';
import type { ChangeFeed } from '../../domain/changes.js';
import { isAtRest } from '../../domain/peers/tasks.js';
import { artifactsOf, type FileParts, type Snapshot, statusOf, statusWith } from './present.js';

const isSame = ({ task: one }: Snapshot, { task: other }: Snapshot) =>
  one.state === other.state && one.messages.length === other.messages.length;

/** Yields the task as it is, and again whenever it has changed, until the signal aborts. */
export async function* follow(
  feed: ChangeFeed,
  read: () => Promise<Snapshot>,
  signal?: AbortSignal,
): AsyncGenerator<Snapshot, void> {
  let wake = () => {};
  const onNews = () => wake();
  const unsubscribe = feed.subscribe({
    onChange(topics) {
      if (topics.some((topic) => ['tickets', 'messages', 'settings'].includes(topic))) onNews();
    },
  });
  signal?.addEventListener('abort', onNews);
  try {
    for (let last: Snapshot | undefined; ;) {
      // This is made before the read, so that a change during the read leads to another.
      const news = new Promise<void>((resolve) => (wake = resolve));
      const snapshot = await read();
      if (!last || !isSame(last, snapshot)) yield snapshot;
      last = snapshot;
      if (signal?.aborted) return;
      await news;
    }
  } finally {
    unsubscribe();
    signal?.removeEventListener('abort', onNews);
  }
}

/** The events that lead from one snapshot to the next. Each message gets one, and artifacts precede the last. */
export async function* eventsBetween(
  before: Snapshot,
  now: Snapshot,
  toPart: FileParts,
): AsyncGenerator<StreamResponse> {
  const { task, history } = now;
  const about = { taskId: task.id, contextId: task.context, metadata: undefined };
  const news = history.filter(({ id, fromPeer }) => !fromPeer && !before.task.messages.includes(id));
  const status = statusOf(now);
  for (const message of news.filter(({ id }) => id !== status.message?.messageId))
    yield { payload: { $case: 'statusUpdate', value: { ...about, status: statusWith(task, 'working', message) } } };
  for (const artifact of await artifactsOf(now, toPart, before))
    yield { payload: { $case: 'artifactUpdate', value: { ...about, artifact, append: false, lastChunk: true } } };
  const isRepeat = news.length === 0 && !isAtRest(task.state);
  const value = { ...about, status: isRepeat ? statusWith(task, task.state) : status };
  yield { payload: { $case: 'statusUpdate', value } };
}
