/** Lets a command wait for the server's events, where it would otherwise ask again and again. */
import { setTimeout as sleep } from 'node:timers/promises';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import pTimeout from 'p-timeout';
import { z } from 'zod';
import { BOARD } from '../../domain/api/board.js';
import type { Topic } from '../../domain/api/dashboard.js';
import { EVENTS_HEARTBEAT_MS } from '../../domain/changes.js';
import { type Client, POLL_MS } from './api.js';

const RECONNECT_MS = 2000;
/** A stream that has missed two heartbeats is dead, even if nothing has closed it. */
const SILENCE_MS = 2.5 * EVENTS_HEARTBEAT_MS;

/** The topics that a Thread's messages, and whether it is busy, depend on. */
export const THREAD_TOPICS: Topic[] = ['messages', 'tickets', 'settings'];
/** Whether a Thread is busy also depends on the day's spending, of which no event tells. */
export const THREAD_RECHECK_MS = 60_000;

const changedTopics = z.array(z.string());

export interface Changes {
  /**
   * Waits until one of the topics may have changed since the last call returned. Returns false if `timeoutMs` passes
   * first.
   */
  next(timeoutMs?: number): Promise<boolean>;
  /** Counts as a change, for something that has happened on this side. */
  wake(): void;
}

/**
 * Follows `GET /v1/events` for as long as `work` runs. Without a working stream, `next` returns after a short pause, so
 * the command polls: when the token may not follow events, a proxy holds them back, or the server is away. The
 * command's own requests then say what is wrong, if anything is.
 */
export async function withChanges<T>(
  client: Client,
  topics: Topic[],
  work: (changes: Changes) => Promise<T>,
): Promise<T> {
  let connection = new AbortController();
  let live = false;
  let changed = false;
  let finished = false;
  let resume = () => {};

  function wake(): void {
    changed = true;
    resume();
  }

  /** Returns whether another attempt could do better. */
  async function readStream(): Promise<boolean> {
    const { status, ok, body } = await client.stream(BOARD.followChanges, connection.signal);
    if (!ok || !body) return status >= 500;
    const silence = setTimeout(() => connection.abort(), SILENCE_MS);
    try {
      for await (const { data } of body
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())) {
        silence.refresh();
        const named = changedTopics.parse(JSON.parse(data));
        if (!live || topics.some((topic) => named.includes(topic))) wake();
        live = true;
      }
      return true;
    } finally {
      clearTimeout(silence);
    }
  }

  async function follow(): Promise<void> {
    while (!finished) {
      connection = new AbortController();
      const mayRetry = await readStream().catch(() => true);
      connection.abort();
      if (live) wake();
      live = false;
      if (!mayRetry) return;
      await sleep(RECONNECT_MS, undefined, { ref: false });
    }
  }

  async function next(timeoutMs = Infinity): Promise<boolean> {
    if (!changed) {
      const woken = new Promise<void>((resolve) => (resume = resolve));
      await pTimeout(woken, { milliseconds: live ? timeoutMs : POLL_MS, message: false });
    }
    const mayHaveChanged = changed || !live;
    changed = false;
    return mayHaveChanged;
  }

  void follow();
  try {
    return await work({ next, wake });
  } finally {
    finished = true;
    connection.abort();
  }
}
