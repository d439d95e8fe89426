/**
 * Server-sent events. They name the topics that have changed and hold no data, so each client reads with its own rights.
 */
import type { Request, RequestHandler, Response } from 'express';
import { BOARD } from '../domain/api/board.js';
import { EVENTS_HEARTBEAT_MS, type FeedTopic, PUBLIC_TOPICS } from '../domain/changes.js';
import { Problem } from '../domain/errors.js';
import type { Database } from '../store/database.js';
import { mount, routes } from './serve.js';

/** Each event makes its clients read again, so the changes within this interval share one event. */
const EVENT_GAP_MS = 250;
const MAX_STREAMS = 1000;

const send = (stream: Response, topics: readonly FeedTopic[]) => stream.write(`data: ${JSON.stringify(topics)}\n\n`);

export function changeEvents({ feed }: Pick<Database, 'feed'>, authenticate: (request: Request) => Promise<unknown>) {
  const streams = new Set<Response>();
  const unsent = new Set<FeedTopic>();
  let gap: NodeJS.Timeout | undefined;
  let unsubscribe: (() => void) | undefined;

  function flush(): void {
    const topics = PUBLIC_TOPICS.filter((topic) => unsent.has(topic));
    unsent.clear();
    gap = undefined;
    if (topics.length === 0) return;
    for (const stream of streams) send(stream, topics);
    gap = setTimeout(flush, EVENT_GAP_MS);
  }

  function onChange(topics: readonly FeedTopic[]): void {
    for (const topic of topics) unsent.add(topic);
    // The topics of one commit arrive together, and belong in one event.
    gap ??= setTimeout(flush);
  }

  function end(stream: Response): void {
    streams.delete(stream);
    stream.end();
  }

  /** A page whose stream has ended reconnects, and shows that it is doing so. */
  const endAll = () => streams.forEach(end);

  const follow: RequestHandler = (request, response) => {
    if (streams.size >= MAX_STREAMS) throw new Problem(503, `${MAX_STREAMS} pages are open already; close some.`);
    response.writeHead(200, { 'Content-Type': 'text/event-stream', Connection: 'close', 'X-Accel-Buffering': 'no' });
    unsubscribe ??= feed.subscribe({ onChange, onOutage: endAll });
    streams.add(response);
    // A new client cannot know what it has missed, so it is sent every topic.
    send(response, PUBLIC_TOPICS);
    // The heartbeat keeps proxies from closing a quiet stream, and lets a client tell a quiet server from a lost one.
    const heartbeat = setInterval(() => {
      authenticate(request).then(
        () => streams.has(response) && send(response, []),
        () => end(response),
      );
    }, EVENTS_HEARTBEAT_MS);
    const forget = () => {
      clearInterval(heartbeat);
      streams.delete(response);
    };
    // The client may have left while its token was looked up.
    if (request.socket.destroyed) forget();
    response.on('close', forget);
  };

  function stop(): void {
    unsubscribe?.();
    endAll();
  }

  return { routes: routes(mount(BOARD.followChanges, follow)), stop };
}
