/** Stands between an instance and its model, scripted or real, and notes every call. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../domain/errors.js';
import type { WireRequest } from '../../test/support/conversation-rules.js';
import { Ask } from '../../test/support/model.js';
import { readChat } from '../../test/support/wire.js';
import type { Call, Tokens } from './results.js';

interface Usage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_cache_hit_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number } | null;
}

function tokensIn(stream: string): Tokens | undefined {
  const event = stream.split('\n').findLast((line) => line.startsWith('data:') && line.includes('"prompt_tokens"'));
  if (!event) return undefined;
  const { usage } = JSON.parse(event.slice('data:'.length)) as { usage?: Usage };
  return {
    input: usage?.prompt_tokens ?? 0,
    cached: usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens ?? 0,
    output: usage?.completion_tokens ?? 0,
  };
}

function subjectOf(ask: Ask): Pick<Call, 'speaker' | 'triggers'> {
  const triggers = (ask.speaker === 'router' ? ask.triggers : []) as Call['triggers'];
  return {
    speaker: ask.speaker ?? 'unknown',
    triggers: triggers.map(({ id, kind, ticket, status }) => ({ id, kind, ticket, status })),
  };
}

export class CountingProxy {
  /** Those that have ended. */
  readonly calls: Call[] = [];
  private readonly server = createServer((request, response) => {
    this.forward(request, response).catch((error: unknown) => {
      if (response.headersSent) return void response.destroy();
      response.writeHead(502).end(JSON.stringify({ error: { message: `${this.upstream}: ${messageOf(error)}` } }));
    });
  });

  private constructor(private readonly upstream: string) {}

  static async start(upstream: string): Promise<CountingProxy> {
    const proxy = new CountingProxy(upstream.replace(/\/$/, ''));
    await once(proxy.server.listen(0, '127.0.0.1'), 'listening');
    return proxy;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  private async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await text(request);
    const start = Date.now();
    const subject = body ? subjectOf(new Ask(readChat(JSON.parse(body) as WireRequest), response)) : undefined;
    const callerGone = new AbortController();
    response.on('close', () => callerGone.abort());
    const { authorization } = request.headers;
    const chunks: Uint8Array[] = [];
    let ok = false;
    try {
      const answer = await fetch(`${this.upstream}${request.url}`, {
        method: request.method,
        headers: { 'content-type': 'application/json', ...(authorization && { authorization }) },
        body: body || undefined,
        signal: callerGone.signal,
      });
      const passed = [...answer.headers].filter(([name]) => name === 'content-type' || name.startsWith('retry-after'));
      response.writeHead(answer.status, Object.fromEntries(passed));
      ok = answer.ok;
      for await (const chunk of (answer.body ?? []) as AsyncIterable<Uint8Array>) {
        chunks.push(chunk);
        response.write(chunk);
      }
      response.end();
    } finally {
      if (subject)
        this.calls.push({ ...subject, start, end: Date.now(), ok, tokens: tokensIn(Buffer.concat(chunks).toString()) });
    }
  }
}
