/** A fake Feishu: its API, its long connection and its webhooks, as its documentation and SDK have them. */
import { createCipheriv, createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer as readAll } from 'node:stream/consumers';
import { afterAll, afterEach, expect } from '@jest/globals';
import protobuf from 'protobufjs';
import { WebSocketServer } from 'ws';
import { until } from './wait.js';

const APP_SECRET = 'feishu-app-secret';
export const ENCRYPT_KEY = 'feishu-encrypt-key';
export const MENTION = [{ key: '@_user_1', name: 'Robot', id: { open_id: 'ou_agent' } }];

const Frame = protobuf
  .parse(
    `message Header { required string key = 1; required string value = 2; }
     message Frame { required uint64 seq = 1; required uint64 log = 2; required int32 service = 3; required int32 method = 4;
       repeated Header headers = 5; optional bytes payload = 8; }`,
  )
  .root.lookupType('Frame');

type Fields = Record<string, unknown>;

export interface FeishuEvent {
  sender: Fields;
  message: Fields & { message_id: string };
}

export interface Sent {
  id: string;
  /** The message that it replies to, or the person. */
  to: string;
  uuid: string;
  inThread?: boolean;
  /** Its Markdown, or the content of its file. */
  text: string;
  /** The key of its file or image among `resources`. */
  resource?: string;
}

export const envelopeOf = (event: unknown) => ({
  schema: '2.0',
  header: { event_id: randomBytes(8).toString('hex'), event_type: 'im.message.receive_v1' },
  event,
});

export class FakeFeishu {
  readonly sent: Sent[] = [];
  readonly reacted: string[] = [];
  readonly resources = new Map<string, Buffer | string>();
  token = 'tenant-token';
  /** These two see only what sends a message. */
  intercept?: (response: ServerResponse) => void;
  afterwards?: (response: ServerResponse) => void;
  private readonly acknowledged = new Set<string>();
  /** The SDK listens only once it has sent its first ping. */
  private readonly listening = new WeakSet<object>();
  private ids = 0;
  private readonly server = createServer((request, response) => void this.handle(request, response));
  readonly sockets = new WebSocketServer({ server: this.server }).on('connection', (socket) => {
    socket.on('message', (data: Buffer) => {
      const { method, headers, payload } = Frame.decode(data) as unknown as {
        method: number;
        headers: Fields[];
        payload: Buffer;
      };
      this.listening.add(socket);
      if (method === 0)
        socket.send(
          frame(
            0,
            { type: 'pong' },
            { PingInterval: 120, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 },
          ),
        );
      else if (payload.toString().includes('"code":200'))
        this.acknowledged.add(String(headers.find(({ key }) => key === 'message_id')!.value));
    });
  });

  static async start(): Promise<FakeFeishu> {
    const feishu = new FakeFeishu();
    await once(feishu.server.listen(0, '127.0.0.1'), 'listening');
    afterEach(() => void (feishu.intercept = feishu.afterwards = undefined));
    afterAll(() => {
      feishu.sockets.clients.forEach((socket) => socket.terminate());
      feishu.server.close().closeAllConnections();
    });
    return feishu;
  }

  get env() {
    const FEISHU_DOMAIN = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return { FEISHU_DOMAIN, FEISHU_APP_ID: 'cli_0123456789abcdef', FEISHU_APP_SECRET: APP_SECRET };
  }

  /** A text in a group, unless the fields say otherwise. */
  event(from: string, content: object, more: Fields = {}): FeishuEvent {
    const message = {
      message_id: `om_${++this.ids}`,
      chat_id: 'oc_group',
      chat_type: 'group',
      create_time: String(Date.now()),
      message_type: 'text',
      content: JSON.stringify(content),
      ...more,
    };
    return { sender: { sender_id: { open_id: from }, sender_type: from === 'ou_agent' ? 'app' : 'user' }, message };
  }

  async emit(event: FeishuEvent): Promise<FeishuEvent> {
    const id = `frame-${++this.ids}`;
    (
      await until('a connection', () => [...this.sockets.clients].findLast((socket) => this.listening.has(socket)))
    ).send(frame(1, { type: 'event', message_id: id, sum: '1', seq: '0', trace_id: id }, envelopeOf(event)));
    await until('an acknowledgement', () => this.acknowledged.has(id));
    return event;
  }

  replies({ message }: FeishuEvent): Sent[] {
    return this.sent.filter(({ to }) => to === message.message_id);
  }

  private take(body: string, replied: string | undefined): Sent {
    const {
      uuid,
      content,
      receive_id: person = '',
      reply_in_thread: inThread,
    } = JSON.parse(body) as { uuid: string; content: string; receive_id?: string; reply_in_thread?: boolean };
    expect([uuid.length <= 50, Buffer.byteLength(content) <= 30_000]).toEqual([true, true]);
    const {
      image_key: image,
      file_key: file = image ?? '',
      zh_cn: post,
    } = JSON.parse(content) as {
      image_key?: string;
      file_key?: string;
      zh_cn?: { content: { text: string }[][] };
    };
    const message = {
      id: `om_${++this.ids}`,
      to: replied ?? person,
      uuid,
      inThread,
      text: post?.content[0]![0]!.text ?? String(this.resources.get(file)),
      resource: file || undefined,
    };
    return this.sent.find((each) => each.uuid === uuid) ?? this.sent[this.sent.push(message) - 1]!;
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A caller that is killed may leave half a request.
    const bytes = await readAll(request).catch(() => undefined);
    if (bytes === undefined) return;
    const body = bytes.toString();
    const path = request.url!.split('?')[0]!;
    const answer = (fields: Fields, status = 200) =>
      void response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ code: 0, ...fields }));

    if (path.endsWith('/tenant_access_token/internal')) {
      return answer(
        body.includes(`"${APP_SECRET}"`)
          ? { tenant_access_token: this.token, expire: 7200 }
          : { code: 10014, msg: 'app secret invalid' },
      );
    }
    if (path === '/callback/ws/endpoint') {
      const URL = `${this.env.FEISHU_DOMAIN.replace('http', 'ws')}/ws?device_id=1&service_id=1`;
      return answer({
        data: {
          URL,
          ClientConfig: { PingInterval: 120, ReconnectCount: -1, ReconnectInterval: 120, ReconnectNonce: 30 },
        },
      });
    }
    if (request.headers.authorization !== `Bearer ${this.token}`)
      return answer({ code: 99991663, msg: 'Invalid access token' }, 400);
    if (path === '/open-apis/bot/v3/info') return answer({ bot: { open_id: 'ou_agent' } });
    const [, kind] = /^\/open-apis\/im\/v1\/(file|image)s$/.exec(path) ?? [];
    if (kind) {
      const [, content = ''] = /name="(?:file|image)"[^]*?\r\n\r\n([^]*)\r\n--/.exec(bytes.toString('latin1'))!;
      if (content === '') return answer({ code: 234010, msg: "File's size can't be 0." }, 400);
      this.resources.set(`${kind}_${++this.ids}`, Buffer.from(content, 'latin1'));
      return answer({ data: { [`${kind}_key`]: `${kind}_${this.ids}` } });
    }

    const [message, action, key = ''] = path.split('/').slice(5);
    if (action === 'reactions') return answer({ data: { reaction_id: this.reacted.push(message!) } });
    if (action === 'resources')
      return this.resources.has(key)
        ? void response.end(this.resources.get(key))
        : answer({ code: 234003, msg: 'File not in message' }, 400);
    this.intercept?.(response);
    if (response.headersSent) return;
    const { id } = this.take(body, message);
    this.afterwards?.(response);
    answer({ data: { message_id: id, chat_id: 'oc_direct' } });
  }
}

function frame(method: number, headers: Record<string, string>, payload: object): Uint8Array {
  const listed = Object.entries(headers).map(([key, value]) => ({ key, value }));
  return Frame.encode({
    seq: 0,
    log: 0,
    service: 1,
    method,
    headers: listed,
    payload: Buffer.from(JSON.stringify(payload)),
  }).finish();
}

export function feishuWebhook(payload: object, { key = ENCRYPT_KEY, ageS = 0 } = {}) {
  const iv = randomBytes(16);
  const cipher = createCipheriv('aes-256-cbc', createHash('sha256').update(key).digest(), iv);
  const body = `{ "encrypt": "${Buffer.concat([iv, cipher.update(JSON.stringify(payload)), cipher.final()]).toString('base64')}" }`;
  const timestamp = String(Math.floor(Date.now() / 1000) - ageS);
  const signature = createHash('sha256').update(`${timestamp}nonce${key}${body}`).digest('hex');
  return {
    method: 'POST',
    body,
    headers: { 'x-lark-request-timestamp': timestamp, 'x-lark-request-nonce': 'nonce', 'x-lark-signature': signature },
  };
}
