/** The change feed names the kinds of things that have changed. It carries no data: subscribers read what they need. */
import type { Topic } from './api/dashboard.js';

/** The topics that `GET /v1/events` tells of. */
export const PUBLIC_TOPICS: readonly Topic[] = ['tickets', 'messages', 'settings', 'system'];

export type FeedTopic = Topic | 'inspections';
export const FEED_TOPICS: readonly FeedTopic[] = [...PUBLIC_TOPICS, 'inspections'];

/** How often an event stream says something even if nothing changes. */
export const EVENTS_HEARTBEAT_MS = 15_000;

export interface Subscriber {
  /** Called after the commit. Whenever the feed may have missed a change, this is called with every topic. */
  onChange(topics: readonly FeedTopic[]): void;
  /** Called when the database cannot be reached. Once it is back, every topic counts as changed. */
  onOutage?(): void;
}

export interface ChangeFeed {
  /** Returns a function that ends the subscription. Subscribe first and then read, so that no change falls between. */
  subscribe(subscriber: Subscriber): () => void;
}
