/** The HTTP below both SDKs. It keeps the deadlines, and reads failures itself, since the SDKs lose most bodies. */
import { messageOf } from '../../domain/errors.js';
import { ModelError } from './errors.js';
import { Failure, jsonIn, Unreachable } from './failure.js';

/** A stream is mostly framing, so this is only a few hundred thousand tokens. */
const MAX_STREAM_BYTES = 64 * 1024 * 1024;
export const MAX_CALL_MS = 1_500_000;

/** The global `fetch`, which honours the proxy variables, with the reason for a failed connection. */
export async function reach(...[url, init]: Parameters<typeof fetch>): Promise<Response> {
  // A redirect to another host would take `x-api-key` along, though `fetch` drops `authorization`.
  const redirect = new Headers(init?.headers).has('x-api-key') ? 'manual' : 'follow';
  try {
    return await fetch(url, { ...init, redirect });
  } catch (error) {
    throw new Unreachable(messageOf((error as Error).cause ?? error), { cause: error });
  }
}

/** A server may ignore `stream`, or send its events under another content type. Both become a stream of events. */
function asEvents(body: string, http: Response): Response {
  const whole = jsonIn(body);
  const isEvents = /^\s*(data:|event:|:)/.test(body);
  if (!http.ok || (whole === undefined && !isEvents))
    throw new Failure(body || http.headers.get('location') || 'no text', http);
  const events = isEvents ? body : `event: whole\ndata: ${JSON.stringify(whole)}\n\n`;
  return new Response(events, { headers: { 'content-type': 'text/event-stream' } });
}

export interface Transport {
  fetch: typeof fetch;
  /** The signal's reason says why the call failed. */
  signal: AbortSignal;
  close(): void;
}

/** Opens the transport for one call. The idle deadline starts now, so it covers the wait for the headers too. */
export function openTransport(idleTimeoutMs: number, callerSignal: AbortSignal): Transport {
  const guard = new AbortController();
  const stallAfter = (ms: number, why: string) => setTimeout(() => guard.abort(new ModelError('stalled', why)), ms);
  const idle = stallAfter(
    idleTimeoutMs,
    `The model sent nothing for ${idleTimeoutMs / 1000} s; a slow one needs a longer models.idleTimeout in settings.`,
  );
  const longestMs = Math.max(MAX_CALL_MS, idleTimeoutMs);
  const deadline = stallAfter(longestMs, `The model had not finished after ${Math.round(longestMs / 60_000)} minutes.`);
  let received = 0;

  // Bytes are watched, because the comments that a provider sends to a queued request never surface as events.
  const watcher = () =>
    new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller) {
        idle.refresh();
        if ((received += bytes.length) > MAX_STREAM_BYTES)
          guard.abort(new ModelError('broken', "The model's answer had no end."));
        controller.enqueue(bytes);
      },
    });

  return {
    async fetch(url, init) {
      try {
        const http = await reach(url, init);
        idle.refresh();
        const watched = new Response(http.body?.pipeThrough(watcher()), { headers: http.headers });
        const streams = http.ok && http.headers.get('content-type')?.includes('event-stream');
        return streams ? watched : asEvents(await watched.text(), http);
      } catch (error) {
        // An SDK would report whatever is thrown here as a failed connection.
        guard.abort(error);
        throw error;
      }
    },
    signal: AbortSignal.any([callerSignal, guard.signal]),
    close() {
      clearTimeout(idle);
      clearTimeout(deadline);
    },
  };
}
