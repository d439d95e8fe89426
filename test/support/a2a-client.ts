/** Another agent, which speaks A2A on the wire with no SDK in between. */
import { randomUUID } from 'node:crypto';
import { createParser } from 'eventsource-parser';
import type { Agent } from './agent.js';
import type { Task } from './task.js';
import { until } from './wait.js';

export interface WirePart {
  text?: string;
  raw?: string;
  url?: string;
  data?: unknown;
  filename?: string;
  mediaType?: string;
}
interface WireMessage {
  messageId: string;
  role: string;
  parts: WirePart[];
}
interface WireStatus {
  state: string;
  message?: WireMessage;
}
interface WireArtifact {
  name: string;
  parts: WirePart[];
}
export interface WireTask {
  id: string;
  contextId: string;
  status: WireStatus;
  artifacts?: WireArtifact[];
  history?: WireMessage[];
}
interface WireEvent {
  task?: WireTask;
  statusUpdate?: { status: WireStatus };
  artifactUpdate?: { artifact: WireArtifact };
}
export interface WireAnswer<T = unknown> {
  result?: T;
  error?: { code: number; message: string };
}

/** A status in short, as in "input_required: Which one?". */
export const brief = ({ state, message }: WireStatus): string =>
  [state.replace('TASK_STATE_', '').toLowerCase(), message?.parts[0]?.text].filter(Boolean).join(': ');

function briefEvent({ result, error }: WireAnswer<WireEvent>): string {
  if (result?.task) return `task ${brief(result.task.status)}`;
  if (result?.statusUpdate) return brief(result.statusUpdate.status);
  return result?.artifactUpdate ? `artifact ${result.artifactUpdate.artifact.name}` : `error: ${error?.message}`;
}

export const message = (text: string, more: object = {}) => ({
  messageId: randomUUID(),
  role: 'ROLE_USER',
  parts: [{ text }],
  ...more,
});

export class Peer {
  constructor(
    private readonly agent: Agent,
    readonly token: string,
  ) {}

  /** Makes a token for a peer that the settings list. */
  static async of(agent: Agent, name: string): Promise<Peer> {
    return new Peer(agent, (await agent.api<{ token: string }>('POST', '/tokens', { name, peer: true })).token);
  }

  post(body: string, version = '1.0'): Promise<Response> {
    const headers = {
      authorization: `Bearer ${this.token}`,
      'a2a-version': version,
      'content-type': 'application/json',
    };
    return this.agent.request('/a2a', { method: 'POST', headers, body });
  }

  request(method: string, params: object): Promise<Response> {
    return this.post(JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }));
  }

  async call<T>(method: string, params: object): Promise<T> {
    const { result, error } = (await (await this.request(method, params)).json()) as WireAnswer<T>;
    if (error) throw new Error(`${error.code} ${error.message}`);
    return result!;
  }

  /** Sends a message, and does not wait for its task. */
  async send(text: string, more: object = {}): Promise<WireTask> {
    const params = { message: message(text, more), configuration: { returnImmediately: true } };
    return (await this.call<{ task: WireTask }>('SendMessage', params)).task;
  }

  /** Sends a message, and waits until its task has ended or asks something. */
  async ask(text: string, more: object = {}): Promise<WireTask> {
    return (await this.call<{ task: WireTask }>('SendMessage', { message: message(text, more) })).task;
  }

  get(id: string): Promise<WireTask> {
    return this.call('GetTask', { id });
  }

  /** The task, once its status in short holds these words. */
  sees(id: string, words: string): Promise<WireTask> {
    return until(`${id} to show "${words}"`, async () => {
      const task = await this.get(id);
      return brief(task.status).includes(words) && task;
    });
  }

  /** Sends a message for which the Router starts a Ticket. The A2A task has the id of that Ticket's `trigger`. */
  async task(text: string, more: object = {}, decision: object = {}): Promise<Task> {
    this.agent.model.decide(text, { action: 'start', goal: text, ...decision });
    const { id, contextId } = await this.send(text, more);
    return this.agent.taskOf({ trigger: id, thread: contextId });
  }

  /** Resolves once the stream has begun. `events` resolves to all its events in short, once it has ended. */
  async stream(method: string, params: object): Promise<{ events: Promise<string[]> }> {
    const response = await this.request(method, params);
    const events = response.text().then((text) => {
      const seen: string[] = [];
      createParser({ onEvent: ({ data }) => seen.push(briefEvent(JSON.parse(data) as WireAnswer<WireEvent>)) }).feed(
        text,
      );
      return seen;
    });
    return { events };
  }
}
