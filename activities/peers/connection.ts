/** How an ask reaches its peer. */
import type { Message, SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk';
import type { Peer } from '../../domain/peers/settings.js';

/** A Refusal or one of the protocol's own errors is the peer's last word. Any other error may pass. */
export interface Connection {
  canStream: boolean;
  send(request: SendMessageRequest): Promise<Message | Task>;
  get(task: string): Promise<Task>;
  cancel(task: string): Promise<unknown>;
  subscribe(task: string): AsyncIterable<StreamResponse>;
}

/** The signal ends all that is done over the connection. */
export type Connect = (peer: Peer, signal: AbortSignal) => Promise<Connection>;
