/**
 * Server-sent events. They name the topics that have changed and hold no data, so each page reads with its own rights.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Request, RequestHandler, Response } from 'express';
import { BOARD } from '../domain/api/board.js';
import type { Topic } from '../domain/api/dashboard.js';
import { messageOf, Problem } from '../domain/errors.js';
import { log } from '../runtime/log.js';
import type { Database } from '../store/database.js';
import { mount, routes } from './serve.js';

/** The embedded database has no LISTEN. One loop asks for all of a process's pages, and only while one is open. */
const POLL_MS = 400;
/** Keeps proxies from closing a quiet stream, and lets a page tell quiet from gone. */
const HEARTBEAT_MS = 15_000;
const MAX_STREAMS = 1000;

export function changeEvents(db: Database<'changes'>, authenticate: (request: Request) => Promise<unknown>) {
  /** Each with the counters that it has been told of. */
  const streams = new Map<Response, Map<Topic, number | null>>();
  let polling = false;

  const send = (stream: Response, topics: Topic[]) => stream.write(`data: ${JSON.stringify(topics)}\n\n`);
  function end(stream: Response): void {
    streams.delete(stream);
    stream.end();
  }

  async function poll(): Promise<void> {
    for (polling = true; streams.size > 0; await sleep(POLL_MS)) {
      const counters = await db.transaction((tx) => tx.changes.counters());
      for (const [stream, told] of streams) {
        const changed = counters.filter(({ topic, count }) => told.get(topic) !== count);
        for (const { topic, count } of changed) told.set(topic, count);
        if (changed.length > 0)
          send(
            stream,
            changed.map(({ topic }) => topic),
          );
      }
    }
    polling = false;
  }

  /** Pages then show that they are reconnecting, and do. */
  const endAll = () => [...streams.keys()].forEach(end);

  const follow: RequestHandler = (request, response) => {
    if (streams.size >= MAX_STREAMS) throw new Problem(503, `${MAX_STREAMS} pages are open already; close some.`);
    response.writeHead(200, { 'Content-Type': 'text/event-stream', Connection: 'close', 'X-Accel-Buffering': 'no' });
    response.flushHeaders();
    streams.set(response, new Map());
    const heartbeat = setInterval(() => {
      authenticate(request).then(
        () => streams.has(response) && send(response, []),
        () => end(response),
      );
    }, HEARTBEAT_MS);
    const forget = () => {
      clearInterval(heartbeat);
      streams.delete(response);
    };
    // It may have gone while its token was looked up.
    if (request.socket.destroyed) forget();
    response.on('close', forget);
    if (polling) return;
    poll().catch((error: unknown) => {
      log.warn({ problem: messageOf(error) }, 'Cannot follow changes for the dashboard');
      polling = false;
      endAll();
    });
  };

  return { routes: routes(mount(BOARD.followChanges, follow)), stop: endAll };
}
