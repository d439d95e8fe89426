/** Another agent on loopback: the official SDK's server, with the test playing what is behind it. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { AGENT_CARD_PATH, AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import {
  AgentEvent,
  DefaultRequestHandler,
  type ExecutionEventBus,
  InMemoryTaskStore,
  type RequestContext,
} from '@a2a-js/sdk/server';
import { jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import { afterAll, afterEach } from '@jest/globals';
import express, { type RequestHandler } from 'express';
import { until } from './wait.js';

export const PEER_TOKEN = 'the-token-that-legal-gave-us';

/** One message that the peer has taken, and whose turn the test ends. */
export class PeerTurn {
  readonly ids: { taskId: string; contextId: string };
  readonly ended: Promise<void>;
  isOpen = true;
  private resolve!: () => void;

  constructor(
    readonly request: RequestContext,
    private readonly bus: ExecutionEventBus,
  ) {
    const { taskId, contextId, task } = request;
    this.ids = { taskId, contextId };
    this.ended = new Promise((resolve) => (this.resolve = resolve));
    // A task that goes on is first shown as it was, with its question, as agents built on the SDK do.
    bus.publish(AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId })));
    this.setState('WORKING');
  }

  /** The message as JSON has it. */
  get message(): object {
    return Message.toJSON(this.request.userMessage) as object;
  }

  end(state: 'COMPLETED' | 'INPUT_REQUIRED' | 'FAILED' | 'CANCELED', text?: string, ...artifact: object[]): void {
    if (artifact.length > 0) {
      const update = { ...this.ids, artifact: { artifactId: randomUUID(), parts: artifact } };
      this.bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
    }
    this.setState(state, text);
    this.isOpen = false;
    this.resolve();
  }

  private setState(state: string, text?: string): void {
    const message = text && { messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }] };
    const update = { ...this.ids, status: { state: `TASK_STATE_${state}`, message } };
    this.bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update)));
  }
}

export class ScriptedPeer {
  readonly turns: PeerTurn[] = [];
  readonly cancelled: string[] = [];
  /** The path of every request. */
  readonly asked: string[] = [];
  /** Sees each request first, to play a fault. */
  intercept?: RequestHandler;
  url!: string;

  static async start(): Promise<ScriptedPeer> {
    const peer = new ScriptedPeer();
    const app = express();
    const server = app.listen(0, '127.0.0.1');
    await once(server, 'listening');
    peer.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    app.use((request, response, next) => {
      peer.asked.push(request.path);
      if (request.headers.authorization !== `Bearer ${PEER_TOKEN}`) return void response.sendStatus(401);
      return peer.intercept ? peer.intercept(request, response, next) : next();
    });
    app.get(`/${AGENT_CARD_PATH}`, (_request, response) => void response.json(peer.card()));
    app.use('/rpc', jsonRpcHandler({ requestHandler: peer.handler(), userBuilder: UserBuilder.noAuthentication }));
    afterEach(() => {
      peer.intercept = undefined;
      for (const list of [peer.turns, peer.cancelled, peer.asked]) list.length = 0;
    });
    afterAll(() => void server.close().closeAllConnections());
    return peer;
  }

  card(url = this.url): object {
    const supportedInterfaces = [{ url: `${url}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
    return { name: 'Legal', supportedInterfaces, capabilities: { streaming: true } };
  }

  next(): Promise<PeerTurn> {
    return until('a message to the peer', () => this.turns.findLast(({ isOpen }) => isOpen));
  }

  private handler(): DefaultRequestHandler {
    return new DefaultRequestHandler(AgentCard.fromJSON(this.card()), new InMemoryTaskStore(), {
      execute: (request, bus) => {
        const turn = new PeerTurn(request, bus);
        this.turns.push(turn);
        return turn.ended;
      },
      cancelTask: (task) => {
        this.cancelled.push(task);
        this.turns.findLast(({ ids }) => ids.taskId === task)?.end('CANCELED');
        return Promise.resolve();
      },
    });
  }
}
