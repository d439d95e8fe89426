import type { IRouter, Request } from 'express';
import type { Caller } from '../domain/people.js';
import type { Settings } from '../domain/settings.js';
import type { Incoming, Thread } from '../domain/triggers.js';

export interface Intake {
  settings(): Promise<Settings>;
  /** Whose token a request under /v1 bears. */
  callerOf(request: Request): Caller;
  /** Returns the id for a message's `images`. Throws a Refusal if the bytes are no image. */
  keepImage(bytes: Buffer): Promise<string>;
  /** Resolves once the message is safe in the store. Acknowledge it to its sender only then. */
  accept(message: Incoming): Promise<{ trigger: string; thread: string }>;
}

export interface Channel {
  name: string;

  /** How to write for this channel, in a sentence or two for the Router's model. */
  etiquette: string;

  /** Called once in each API process. Routes under /v1 are behind the bearer token and get their JSON parsed. */
  receive(app: IRouter, intake: Intake): void;

  /**
   * May be called again with the same message after a crash, and must not show it twice. Throw a Refusal if it can
   * never be sent: it is recorded as dropped and the Thread goes on. Any other error is retried.
   */
  send(thread: Thread, message: { id: string; text: string }): Promise<void>;
}
