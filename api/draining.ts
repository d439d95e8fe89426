import { once } from 'node:events';
import { type IncomingMessage, type RequestListener, type ServerResponse, STATUS_CODES } from 'node:http';

const STOPPING = {
  type: 'about:blank',
  title: STATUS_CODES[503],
  status: 503,
  detail: 'This API is stopping, and has done nothing with the request. Send it again in a moment.',
};

const isEventStream = (response: ServerResponse) =>
  String(response.getHeader('content-type')).startsWith('text/event-stream');

/**
 * Wraps an app so that it can be drained. A closed server still reads requests from the connections that are open, so
 * `drain` has those refused, and resolves once the requests under way are answered. It does not wait for event streams
 * and long polls, whose clients ask again.
 */
export function drainable(app: RequestListener, isLongPoll: (request: IncomingMessage) => boolean = () => false) {
  const underWay = new Set<ServerResponse>();
  let isDraining = false;

  const listener: RequestListener = (request, response) => {
    if (isDraining) {
      const headers = { 'Content-Type': 'application/problem+json', 'Retry-After': '1', Connection: 'close' };
      return void response.writeHead(503, headers).end(JSON.stringify(STOPPING));
    }
    if (!isLongPoll(request)) underWay.add(response.on('close', () => underWay.delete(response)));
    app(request, response);
  };

  async function drain(): Promise<void> {
    isDraining = true;
    const awaited = [...underWay].filter((response) => !isEventStream(response));
    for (const response of awaited) response.shouldKeepAlive = false;
    await Promise.allSettled(awaited.map((response) => once(response, 'close')));
  }

  return { listener, drain };
}
