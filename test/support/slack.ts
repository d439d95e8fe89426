/** A fake Slack: the Web API, Socket Mode and the Events API, as its documentation has them. */
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer as readAll } from 'node:stream/consumers';
import { afterAll, afterEach, expect } from '@jest/globals';
import { WebSocketServer } from 'ws';
import { manifest } from '../../channels/slack/manifest.js';
import { until } from './wait.js';

const BOT_TOKEN = 'xoxb-bot';
const APP_TOKEN = 'xapp-app';
export const SIGNING_SECRET = 'slack-signing-secret';

type Fields = Record<string, unknown>;

export type Post = Fields & {
  channel: string;
  ts: string;
  thread_ts?: string;
  text: string;
  bot_id?: string;
  files?: Fields[];
  blocks?: { elements?: { value: string }[] }[];
};

export interface SlackCall {
  method: string;
  args: Record<string, string>;
  response: ServerResponse;
}

const SCOPES: Record<string, string> = {
  'chat.postMessage': 'chat:write',
  'reactions.add': 'reactions:write',
  'users.info': 'users:read',
  'users.conversations': 'im:read',
  'conversations.open': 'im:write',
  'conversations.history': 'im:history',
  'conversations.replies': 'channels:history',
  'files.getUploadURLExternal': 'files:write',
  'files.completeUploadExternal': 'files:write',
};

export class FakeSlack {
  readonly posts: Post[] = [];
  readonly calls: SlackCall[] = [];
  readonly files = new Map<string, { name: string; bytes: Buffer | string }>();
  /** Those of the shipped manifest. */
  scopes = manifest('super-agent').oauth_config.scopes.bot;
  /** Whether a socket can be opened. */
  open = true;
  intercept?: (call: SlackCall) => unknown;
  afterwards?: (call: SlackCall) => void;
  private readonly acknowledged = new Set<string>();
  private ids = 0;
  private readonly server = createServer((request, response) => void this.handle(request, response));
  private readonly sockets = new WebSocketServer({ server: this.server }).on('connection', (socket) => {
    socket.on('message', (data: Buffer) =>
      this.acknowledged.add((JSON.parse(data.toString()) as { envelope_id: string }).envelope_id),
    );
    socket.send(JSON.stringify({ type: 'hello' }));
  });

  static async start(): Promise<FakeSlack> {
    const slack = new FakeSlack();
    const { scopes } = slack;
    await once(slack.server.listen(0, '127.0.0.1'), 'listening');
    afterEach(() => void Object.assign(slack, { intercept: undefined, afterwards: undefined, open: true, scopes }));
    afterAll(() => {
      slack.sockets.clients.forEach((socket) => socket.terminate());
      slack.server.close().closeAllConnections();
    });
    return slack;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  get env() {
    return {
      SLACK_API_URL: `${this.url}/api`,
      SLACK_BOT_TOKEN: BOT_TOKEN,
      SLACK_APP_TOKEN: APP_TOKEN,
      SLACK_SIGNING_SECRET: SIGNING_SECRET,
    };
  }

  /** It is in the conversation, and no event is sent. */
  add(channel: string, text: string, more: Fields = {}): Post {
    const post = {
      type: 'message',
      channel,
      text,
      ts: `${Math.floor(Date.now() / 1000) + 1}.${String(++this.ids).padStart(6, '0')}`,
      ...more,
    };
    this.posts.push(post);
    return post;
  }

  async say(user: string, channel: string, text: string, more: Fields = {}): Promise<Post> {
    const post = this.add(channel, text, { user, ...more });
    await this.emit(post);
    return post;
  }

  emit(event: Fields, patienceMs?: number): Promise<void> {
    return this.envelope('events_api', { type: 'event_callback', event_id: `Ev${++this.ids}`, event }, patienceMs);
  }

  press(user: string, { channel, ts, thread_ts, blocks }: Post, index: number): Promise<void> {
    const actions = [{ value: blocks!.at(-1)!.elements![index]!.value, action_ts: String(++this.ids) }];
    return this.envelope('interactive', {
      type: 'block_actions',
      user: { id: user },
      channel: { id: channel },
      message: { ts, thread_ts },
      actions,
    });
  }

  /** The agent's, in the thread of a post. */
  replies({ channel, ts }: Post): Post[] {
    return this.posts.filter((post) => post.bot_id === 'BAGENT' && post.channel === channel && post.thread_ts === ts);
  }

  posted(words: string): Promise<Post> {
    return until(`a post with "${words}"`, () =>
      this.posts.find(({ bot_id: bot, text }) => bot === 'BAGENT' && text.includes(words)),
    );
  }

  file(name: string, bytes: Buffer | string, mimetype: string): Fields {
    this.files.set(`F${++this.ids}`, { name, bytes });
    return { name, mimetype, url_private: `${this.url}/files/F${this.ids}` };
  }

  /** As Slack does every few hours. */
  async disconnect(): Promise<void> {
    this.sockets.clients.forEach((socket) =>
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' })),
    );
    await Promise.all([...this.sockets.clients].map((socket) => once(socket, 'close')));
  }

  private async envelope(type: string, payload: Fields, patienceMs?: number): Promise<void> {
    const id = `envelope-${++this.ids}`;
    (await until('a socket', () => [...this.sockets.clients].at(-1), patienceMs)).send(
      JSON.stringify({ envelope_id: id, type, payload }),
    );
    await until('an acknowledgement', () => this.acknowledged.has(id), patienceMs);
  }

  private history({ channel, ts: root, oldest = '0', include_all_metadata: whole }: SlackCall['args']): Fields {
    const messages = this.posts
      .filter(
        (post) => post.channel === channel && (root ? post.ts === root || post.thread_ts === root : !post.thread_ts),
      )
      .filter(({ ts }) => ts === root || Number(ts) > Number(oldest))
      .map(({ channel: _, metadata, ...post }) => ({
        ...post,
        metadata: whole && metadata,
        reply_count: this.posts.filter((each) => each.thread_ts === post.ts).length,
      }));
    return { messages: root ? messages : messages.reverse() };
  }

  private readonly methods: Record<string, (args: SlackCall['args']) => Fields> = {
    'apps.connections.open': () =>
      this.open ? { url: this.url.replace('http', 'ws') } : { ok: false, error: 'service_unavailable' },
    'auth.test': () => ({ user_id: 'UAGENT', bot_id: 'BAGENT' }),
    'users.info': ({ user }) => ({
      user: { id: user, profile: { display_name: user === 'UFAKE' ? 'Ada' : 'Mallory' } },
    }),
    'users.conversations': () => ({
      channels: [...new Set(this.posts.map(({ channel }) => channel))].map((id) => ({
        id,
        user: id.startsWith('D') ? id.replace('D', 'U') : undefined,
      })),
    }),
    'conversations.open': ({ users = '' }) => ({ channel: { id: users.replace('U', 'D') } }),
    'conversations.history': (args) => this.history(args),
    'conversations.replies': (args) => this.history(args),
    'reactions.add': () => ({}),
    'chat.postMessage': ({ channel = '', text = '', thread_ts, metadata = '{}', blocks = 'null' }) => {
      expect(text.length).toBeLessThanOrEqual(3000);
      const more = {
        user: 'UAGENT',
        bot_id: 'BAGENT',
        thread_ts,
        metadata: JSON.parse(metadata) as Fields,
        blocks: JSON.parse(blocks) as unknown,
      };
      return { channel, ts: this.add(channel, text, more).ts };
    },
    'files.getUploadURLExternal': ({ filename = '', length }) =>
      length === '0'
        ? { ok: false, error: 'missing_argument' }
        : { upload_url: this.file(filename, '', '').url_private, file_id: `F${this.ids}` },
    'files.completeUploadExternal': ({ files = '', channel_id = '', thread_ts }) => {
      const shared = (JSON.parse(files) as { id: string }[]).map(({ id }) => ({ id, name: this.files.get(id)!.name }));
      this.add(channel_id, '', { user: 'UAGENT', bot_id: 'BAGENT', thread_ts, files: shared });
      return {};
    },
  };

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A caller that is killed may leave half a request.
    const body = await readAll(request).catch(() => undefined);
    if (body === undefined) return;
    const [, kind, name = ''] = request.url!.split('/');
    const bears = (token: string) => request.headers.authorization === `Bearer ${token}`;
    if (kind === 'files') {
      if (request.method === 'POST') this.files.get(name)!.bytes = body;
      else if (!bears(BOT_TOKEN) || !this.scopes.includes('files:read'))
        return void response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in</h1>');
      return void response.end(this.files.get(name)!.bytes);
    }

    const answer = (fields: Fields) =>
      void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ok: true, ...fields }));
    if (!bears(name === 'apps.connections.open' ? APP_TOKEN : BOT_TOKEN))
      return answer({ ok: false, error: 'invalid_auth' });
    const needed = SCOPES[name];
    if (needed && !this.scopes.includes(needed)) return answer({ ok: false, error: 'missing_scope', needed });
    const call = { method: name, args: Object.fromEntries(new URLSearchParams(body.toString())), response };
    this.calls.push(call);
    await this.intercept?.(call);
    if (response.headersSent) return;
    const fields = this.methods[name]!(call.args);
    this.afterwards?.(call);
    answer(fields);
  }
}

/** What "Copy link" gives, as a message's text holds it. */
export const permalink = ({ channel, ts, thread_ts: root }: Post): string =>
  `https://acme.slack.com/archives/${channel}/p${ts.replace('.', '')}${root ? `?thread_ts=${root}&amp;cid=${channel}` : ''}`;

/** The fields of a message that forwards a post. */
export function forwarded(post: Post): Fields {
  const { channel: channel_id, ts, text } = post;
  const from_url = permalink(post).replace('&amp;', '&');
  return { attachments: [{ is_share: true, is_msg_unfurl: true, from_url, channel_id, ts, text }] };
}

/** The headers of a request from the Events API. */
export function signedBySlack(body: string, { ageS = 0, secret = SIGNING_SECRET } = {}): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000) - ageS);
  return {
    'x-slack-request-timestamp': timestamp,
    'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`,
  };
}
