/**
 * A process's one change feed. It listens on a connection of its own to what the SQL triggers send. While it cannot
 * listen, it polls the counters that the same triggers move.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { type ChangeFeed, FEED_TOPICS, type FeedTopic, type Subscriber } from '../domain/changes.js';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import type { changesView } from './changes.js';
import { only, query } from './sql.js';

const TIMING = {
  /** The pause before the next poll, and the next attempt to listen. */
  pollMs: 400,
  /** A connection that has died silently shows that only when something is sent on it, so it is pinged. */
  pingMs: 15_000,
  timeoutMs: 10_000,
};

export interface FeedOptions {
  url: string;
  /** A connection broke between queries. It is replaced without the caller's help. */
  onConnectionLost: (error: Error) => void;
  /** Called once, if the database turns out to be behind a connection pooler. */
  onPooler?: () => void;
}

/**
 * A pooler greets its clients with a process id of its own making. In transaction mode it would accept LISTEN, and then
 * hand the notifications to whichever client has that server connection next.
 */
async function isPooled(client: pg.Client): Promise<boolean> {
  const { pid } = only(await query<{ pid: number }>(client, 'SELECT pg_backend_pid() AS pid'));
  return pid !== (client as pg.Client & { processID: number }).processID;
}

type Changes = ReturnType<typeof changesView>;

/** Those who follow one space. */
interface Audience {
  changes: Changes;
  subscribers: Set<Subscriber>;
  /** The counters that subscribers have been told of. Emptying this makes every topic count as changed. */
  told: Map<FeedTopic, number | null>;
}

function publish({ subscribers }: Audience, topics: readonly FeedTopic[]): void {
  if (topics.length > 0) for (const subscriber of subscribers) subscriber.onChange(topics);
}

/**
 * Returns the first space's feed, and `of` for the others. They share one connection, which is made for the first
 * subscriber, so a process that follows nothing pays nothing.
 */
export function createChangeFeed(
  changesOfFirst: Changes,
  { url, onConnectionLost, onPooler }: FeedOptions,
  { pollMs, pingMs, timeoutMs } = TIMING,
): ChangeFeed & { of(space: string, changes: Changes): ChangeFeed; close(): void } {
  const audiences = new Map<string, Audience>();
  let client: pg.Client | undefined;
  let started = false;
  let closed = false;
  let pooled = false;
  let lossReported = false;

  /** An outage is reported once, however many attempts it outlasts. */
  function reportLoss(error: unknown): void {
    if (!closed && !lossReported) onConnectionLost(error as Error);
    lossReported = true;
  }

  /** Rejects when the connection is lost, and resolves at once behind a pooler. */
  async function listen(connection: pg.Client): Promise<void> {
    const lost = new AbortController();
    connection.on('error', (error) => lost.abort(error)).on('end', () => lost.abort());
    connection.on('notification', ({ payload = '' }) => {
      const [named, space = FIRST_SPACE] = payload.split(' ');
      const audience = audiences.get(space);
      if (audience)
        publish(
          audience,
          FEED_TOPICS.filter((topic) => topic === named),
        );
    });
    try {
      await connection.connect();
      pooled = await isPooled(connection);
      if (pooled) return onPooler?.();
      await query(connection, 'LISTEN changes');
      lossReported = false;
      for (const audience of audiences.values()) {
        audience.told.clear();
        publish(audience, FEED_TOPICS);
      }
      for (;;) {
        await sleep(pingMs, undefined, { signal: lost.signal });
        await query(connection, 'SELECT');
      }
    } catch (error) {
      throw lost.signal.reason ?? error;
    } finally {
      // This is not awaited, because a dead connection never confirms its end.
      void connection.end();
    }
  }

  async function poll(audience: Audience): Promise<void> {
    const { changes, told, subscribers } = audience;
    if (subscribers.size === 0) return;
    try {
      const moved = (await changes.counters()).filter(({ topic, count }) => told.get(topic) !== count);
      if (moved.length > 0) await changes.writerEnded();
      for (const { topic, count } of moved) told.set(topic, count);
      if (pooled) lossReported = false;
      // Inspections have no counter, so they count as changed in every round.
      publish(audience, [...moved.map(({ topic }) => topic), 'inspections']);
    } catch (error) {
      reportLoss(error);
      told.clear();
      for (const subscriber of subscribers) subscriber.onOutage?.();
    }
  }

  async function run(): Promise<void> {
    for (; !closed; await sleep(pollMs, undefined, { ref: false })) {
      if (!pooled) {
        client = new pg.Client({ connectionString: url, connectionTimeoutMillis: timeoutMs, query_timeout: timeoutMs });
        await listen(client).catch(reportLoss);
      }
      if (!closed) await Promise.all([...audiences.values()].map(poll));
    }
  }

  function of(space: string, changes: Changes): ChangeFeed {
    const audience = audiences.get(space) ?? { changes, subscribers: new Set(), told: new Map() };
    audiences.set(space, audience);
    return {
      subscribe(subscriber) {
        audience.subscribers.add(subscriber);
        if (!started) void run();
        started = true;
        return () => void audience.subscribers.delete(subscriber);
      },
    };
  }

  return {
    ...of(FIRST_SPACE, changesOfFirst),
    of,

    close() {
      closed = true;
      for (const { subscribers } of audiences.values()) subscribers.clear();
      void client?.end();
    },
  };
}
