/** As much of PostgreSQL's wire protocol as sharing one session takes. A message is a type byte, a length and a body. */
import type { Socket } from 'node:net';

const LENGTH_BYTES = 4;
const HEADER_BYTES = 1 + LENGTH_BYTES;

/** Query and Sync: the messages after which a client waits for the server. */
const ENDS_REQUEST = ['Q', 'S'].map((type) => type.charCodeAt(0));
const PARSE = 'P'.charCodeAt(0);
const NOTIFICATION = 'A'.charCodeAt(0);

export const PARSE_COMPLETE = Buffer.from('1\0\0\0\x04');
export const LISTEN_COMPLETE = Buffer.from('C\0\0\0\x0bLISTEN\0');

export const isNotification = (message: Buffer): boolean => message[0] === NOTIFICATION;

/** The name of the statement that a request begins by preparing. Empty if it prepares none, or an unnamed one. */
export const statementParsedBy = (request: Buffer): string =>
  request[0] === PARSE ? request.toString('latin1', HEADER_BYTES, request.indexOf(0, HEADER_BYTES)) : '';

export const withoutFirstMessage = (bytes: Buffer): Buffer => bytes.subarray(1 + bytes.readUInt32BE(1));

export function splitMessages({ buffer, byteOffset, byteLength }: Uint8Array): Buffer[] {
  const bytes = Buffer.from(buffer, byteOffset, byteLength);
  const messages = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = start + 1 + bytes.readUInt32BE(start + 1);
    messages.push(bytes.subarray(start, end));
  }
  return messages;
}

/** Groups a connection's bytes into whole requests. The first, the startup message, has no type byte. */
export async function* requests(socket: Socket): AsyncGenerator<Buffer> {
  let buffer = Buffer.alloc(0);
  let typeBytes = 0;
  let offset = 0;
  for await (const chunk of socket as AsyncIterable<Buffer>) {
    buffer = Buffer.concat([buffer, chunk]);
    while (buffer.length >= offset + typeBytes + LENGTH_BYTES) {
      const end = offset + typeBytes + buffer.readUInt32BE(offset + typeBytes);
      if (buffer.length < end) break;
      const complete = typeBytes === 0 || ENDS_REQUEST.includes(buffer.readUInt8(offset));
      typeBytes = 1;
      offset = complete ? 0 : end;
      if (!complete) continue;
      yield buffer.subarray(0, end);
      buffer = buffer.subarray(end);
    }
  }
}
