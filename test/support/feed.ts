import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll } from '@jest/globals';

/** A published calendar on loopback. */
export async function serveFeed() {
  const server = createServer((_, response) => {
    response.setHeader('content-type', `text/calendar; charset=${feed.charset}`);
    response.end(Buffer.from(text, feed.charset));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterAll(() => void server.close());

  let text = '';
  const feed = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/calendar.ics`,
    charset: 'utf-8' as BufferEncoding,
    /** Each event is its lines, separated by " | ". */
    publish(...events: string[]): void {
      const lines = events.flatMap((event) => ['BEGIN:VEVENT', ...event.split(' | '), 'END:VEVENT']);
      text = ['BEGIN:VCALENDAR', ...lines, 'END:VCALENDAR', ''].join('\r\n');
    },
  };
  return feed;
}
