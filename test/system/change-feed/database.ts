import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import type { Express } from 'express';
import pg from 'pg';
import { type ChangeFeed, FEED_TOPICS, type FeedTopic } from '../../../domain/changes.js';
import { openDatabase } from '../../../store/database.js';
import { until } from '../../support/wait.js';

export interface DatabaseServer {
  url: string;
  crash(): Promise<unknown>;
  recover(): Promise<unknown>;
  close(): Promise<unknown>;
}

/** One database server for a file's tests. What a test opens on it is closed when that test ends. */
export function useDatabase(start: () => Promise<DatabaseServer>) {
  let server: DatabaseServer;
  const closers: (() => unknown)[] = [];
  const atEnd = (close: () => unknown) => void closers.unshift(close);

  beforeAll(async () => void (server = await start()));
  afterEach(async () => {
    for (const close of closers.splice(0)) await close();
  });
  afterAll(() => server.close());

  return {
    server: () => server,
    atEnd,

    /** The store as one process has it. */
    async open() {
      const options = { url: server.url, redact: (text: string) => text, onWakeup() {}, onConnectionLost() {} };
      const db = await until('the database', () => openDatabase(options).catch(() => undefined));
      atEnd(() => db.close());
      return db;
    },

    async connect(): Promise<pg.Client> {
      const client = new pg.Client(server.url);
      await client.connect();
      atEnd(() => client.end());
      return client;
    },

    /** Returns the address on loopback. */
    async serve(app: Express): Promise<string> {
      const http: Server = app.listen(0, '127.0.0.1');
      await once(http, 'listening');
      atEnd(() => http.close().closeAllConnections());
      return `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
    },
  };
}

export type TestDatabase = ReturnType<typeof useDatabase>;

/** Subscribes to a feed that has not started, and resolves once it has said that everything counts as changed. */
export async function record(feed: ChangeFeed) {
  const heard = { topics: [] as FeedTopic[] };
  feed.subscribe({ onChange: (topics) => heard.topics.push(...topics) });

  /** Waits for these topics. Returns all that have been heard since the last call. */
  async function hear(...topics: FeedTopic[]): Promise<FeedTopic[]> {
    await until(topics.join(' and '), () => topics.every((topic) => heard.topics.includes(topic)));
    return heard.topics.splice(0);
  }

  await hear(...FEED_TOPICS);
  return { heard, hear };
}
