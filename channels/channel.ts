import type { IRouter, Request } from 'express';
import type { Pull } from '../domain/forge.js';
import type { Caller } from '../domain/people.js';
import type { Settings } from '../domain/settings.js';
import type { Incoming, Thread } from '../domain/triggers.js';

export interface Intake {
  settings(): Promise<Settings>;
  /** Returns the id for a message's `images`. Throws a Refusal if the bytes are no image. */
  keepImage(bytes: Buffer): Promise<string>;
  /** Resolves once the message is safe in the store. Acknowledge it to its sender only then. */
  accept(message: Incoming): Promise<{ trigger: string; thread: string }>;
  /** The same for what needs lookups before it is a message. It comes back through the source's Listener. */
  defer(source: string, arrivals: object[]): Promise<void>;
  /** Which keys that begin like this are known in a Thread. */
  keysLike(channel: string, thread: string, start: string): Promise<string[]>;
  /** The open pull requests that Tickets push to. */
  followed(repo: string): Promise<Pull[]>;
}

export interface ApiIntake extends Intake {
  /** Whose token a request under /v1 bears. */
  callerOf(request: Request): Caller;
}

/** One round on a source. Whatever it does may be done again after a crash. */
export interface Listener {
  /** Stored as they change, and handed to the next round. */
  notes: object;
  /** Throw a Refusal if nothing can ever be made of it. After any other error it comes again. */
  take(arrival: unknown): Promise<void>;
  /** Looks for what has not arrived by itself, and returns how long until it wants to again. */
  look(): Promise<number | null>;
}

export interface Outgoing {
  id: string;
  text: string;
  /** It has no text: it only shows that the message which it answers was seen. */
  reaction: boolean;
  /** That of the message which it answers, if any. */
  ref: unknown;
  /** When it was written. */
  at: Date;
  /** Call this before sending. True if an earlier attempt got that far, so that it may be there already. */
  begin(): Promise<boolean>;
}

export interface Channel {
  name: string;
  /** How to write for this channel, in a sentence or two for the Router's model. */
  etiquette: string;
  /** Called once in each API process. Routes under /v1 are behind the bearer token and get their JSON parsed. */
  receive(app: IRouter, intake: ApiIntake): void;
  /** For a channel that defers or polls. Each source has one round at a time. */
  listening?: {
    /** Those that need a round even if nothing arrives. */
    sources(settings: Settings): string[];
    open(source: string, notes: unknown, intake: Intake): Promise<Listener>;
  };
  /**
   * May be called again with the same message after a crash, and must not show it twice. Throw a Refusal if it can
   * never be sent: it is recorded as dropped and the Thread goes on. Any other error is retried.
   */
  send(thread: Thread, message: Outgoing): Promise<void>;
}
