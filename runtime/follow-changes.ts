import type { ChangeFeed, FeedTopic } from '../domain/changes.js';
import { messageOf } from '../domain/errors.js';
import { SpaceGone } from '../domain/spaces/spaces.js';
import { log } from './log.js';

const RETRY_MS = 1000;
/** Node fires a timer at once if its delay is too long to hold. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

interface Follower {
  topics: FeedTopic[];
  /** What to log if `update` fails. */
  failure: string;
  /** May return the milliseconds after which it wants to run again, even if nothing changes. */
  update: () => Promise<number | void>;
}

/**
 * Runs `update` now, and again after each change of one of the topics. Runs never overlap, changes during a run lead to
 * one more, and a run that fails is repeated. Returns a function that stops this.
 */
export function followChanges(feed: ChangeFeed, { topics, failure, update }: Follower): () => void {
  let timer: NodeJS.Timeout | undefined;
  let due = false;
  let running = false;
  let failing = false;
  let stopped = false;

  async function attempt(): Promise<number | void> {
    try {
      const againInMs = await update();
      failing = false;
      return againInMs;
    } catch (error) {
      if (error instanceof SpaceGone) return undefined;
      if (!failing && !stopped) log.warn({ problem: messageOf(error) }, failure);
      failing = true;
      return RETRY_MS;
    }
  }

  async function run(): Promise<void> {
    due = true;
    if (running) return;
    running = true;
    clearTimeout(timer);
    let againInMs: number | void = undefined;
    while (due && !stopped) {
      due = false;
      againInMs = await attempt();
    }
    running = false;
    if (againInMs !== undefined && !stopped)
      timer = setTimeout(() => void run(), Math.min(againInMs, LONGEST_DELAY_MS));
  }

  const unsubscribe = feed.subscribe({
    onChange(changed) {
      if (changed.some((topic) => topics.includes(topic))) void run();
    },
  });
  void run();
  return () => {
    stopped = true;
    unsubscribe();
    clearTimeout(timer);
  };
}
