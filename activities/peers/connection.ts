/** How an ask reaches its peer. */
import type {
  ListTasksRequest,
  ListTasksResponse,
  Message,
  SendMessageRequest,
  StreamResponse,
  Task,
} from '@a2a-js/sdk';
import { A2AError } from '@a2a-js/sdk/errors';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';

const MAX_PROBLEM_CHARS = 500;

/** A Refusal or one of the protocol's own errors is the peer's last word. Any other error may pass. */
export interface Connection {
  canStream: boolean;
  send(request: SendMessageRequest): Promise<Message | Task>;
  get(task: string): Promise<Task>;
  list(request: ListTasksRequest): Promise<ListTasksResponse>;
  cancel(task: string): Promise<unknown>;
  subscribe(task: string): AsyncIterable<StreamResponse>;
}

/** The peer has answered in a way that cannot be used, and would do so again. */
export class BadAnswer extends Error {}

export const isProtocolsRefusal = (error: unknown): boolean =>
  error instanceof A2AError && error.reason !== 'INTERNAL_ERROR';

/** `fetch` says only that it failed, and gives the reason as the cause. */
export const problemOf = (error: unknown): string =>
  oneLine(messageOf(error instanceof TypeError && error.cause ? error.cause : error), MAX_PROBLEM_CHARS);
