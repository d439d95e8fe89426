import type { IRouter, Request } from 'express';
import type { ChangeFeed } from '../domain/changes.js';
import type { Pull } from '../domain/forge/pulls.js';
import type { Language } from '../domain/language.js';
import type { Letter } from '../domain/mail/mail.js';
import type { Button, ChannelName } from '../domain/messages/channels.js';
import type { StoredFile } from '../domain/messages/files.js';
import type { Posted, PostQuery } from '../domain/messages/posts.js';
import type { Incoming, Thread } from '../domain/messages/triggers.js';
import type { Caller } from '../domain/people/people.js';
import type { Reader } from '../domain/people/reader.js';
import type { Settings } from '../domain/settings/settings.js';
import type { Address, Conversation, SharedChat } from '../domain/spaces/addresses.js';

/** A stored file whose bytes are read only if they are needed. */
export interface LoadableFile extends StoredFile {
  /** Throws a Refusal if the file has been deleted. */
  load: () => Promise<Buffer>;
}

/** One space's way in. */
export interface Intake {
  settings(): Promise<Settings>;
  /** Whether the user is a person in settings, though perhaps not one of this space. */
  isListed(channel: SharedChat, user: string): Promise<boolean>;
  /** The language in which code speaks to the person. */
  languageOf(person: string): Promise<Language>;
  /** Returns the id for a message's `images`. Throws a Refusal if the bytes are no image. */
  keepImage(bytes: Buffer): Promise<string>;
  /** Returns an entry for a message's `files`. Throws a Refusal if the file is too large. */
  keepFile(file: { name: string; bytes: Buffer; guest: boolean }): Promise<StoredFile>;
  /** A file that is stored already, if the reader may open it. */
  findFile(id: string, reader: Reader): Promise<LoadableFile | undefined>;
  /** Resolves once the message is safe in the store. Acknowledge it to its sender only then. */
  accept(message: Incoming): Promise<{ trigger: string; thread: string }>;
  /**
   * Like `accept`, for events that need lookups before they are messages. They are stored, and handed to the source's
   * Listener.
   */
  defer(source: string, arrivals: object[]): Promise<void>;
  /** The text as `defer` would store it, without secrets. A key that is made of text must be the same either way. */
  asDeferred(text: string): string;
  /** The keys of a Thread's Triggers that begin with `start`. */
  keysLike(channel: string, thread: string, start: string): Promise<string[]>;
  /** The open pull requests that Tickets push to. */
  followed(repo: string): Promise<Pull[]>;
  /** The Thread of a message with one of these keys, or of a message of the agent's with one of these ids. */
  threadWithMessage(channel: string, keys: string[]): Promise<Thread | undefined>;
  /** The message that a post on the channel is, for a reply's `replyTo`. */
  findPost(query: PostQuery): Promise<Posted | undefined>;
  /**
   * Like `Outgoing.posted`, for a post whose id the channel tells only when it delivers the post back. `message` is the
   * message's id, or one that was passed to `posted` for it.
   */
  recordPost(channel: string, message: string, post: string): Promise<void>;
  /** The keys that begin with `start`, of Threads that have an open Ticket or in which the agent has lately spoken. */
  activeThreadKeys(channel: string, start: string, limit: number): Promise<string[]>;
  /** Notes what is wrong with a source or a connection, and what to do about it. Null says that all is well. */
  setHealth(name: string, problem: string | null): Promise<void>;
}

export interface ApiIntake extends Intake {
  /** Whose token a request under /v1 bears. */
  callerOf(request: Request): Caller;
}

/** For a Listener, which may come upon what is another space's. */
export interface ListenerIntake extends Intake {
  /** Whether the arrival is this space's. One that is another's has been handed to that space's Listener. */
  keeps(source: string, arrival: object, address: Address): Promise<boolean>;
  /** False if another space has had the post, as before its repository was moved here. */
  isFirstToHear(channel: string, post: string): Promise<boolean>;
  /** Whether anything that is said in the conversation may be for this space. */
  listensTo(conversation: Conversation): Promise<boolean>;
  /** Gives an arrival without words to the spaces that listen to the conversation. False if one has not taken it. */
  handOn(source: string, arrival: object, conversation: Conversation): Promise<boolean>;
}

/** The way in for a webhook or a connection, which serves every space. */
export interface Switchboard {
  /** Like `Intake.defer`, in the space that the address leads to. */
  defer(source: string, arrivals: object[], address: Address): Promise<void>;
  /** Like `Intake.defer`, in every space. The arrivals must hold nobody's words. */
  deferInAll(source: string, arrivals: object[]): Promise<void>;
  /** Like `Intake.setHealth`, in every space. */
  setHealth(name: string, problem: string | null): Promise<void>;
}

/** Does one round of listening to a source. Whatever it does may be done again after a crash. */
export interface Listener {
  /** The Listener's record of how far it has got. It is stored as it changes, and handed to the next round. */
  notes: object;
  /**
   * Makes Triggers of one arrival. Throw a Refusal if the arrival can never be read: it is then recorded and skipped.
   * After any other error it is offered again.
   */
  take(arrival: unknown): Promise<void>;
  /** Polls the source for what no webhook has brought. Returns the milliseconds until the next poll, or null for none. */
  poll(): Promise<number | null>;
}

export interface Outgoing {
  id: string;
  text: string;
  /** A reaction has no text. It only shows that the message which it answers was seen. */
  reaction: boolean;
  /** The `ref` that the channel gave to the message which this answers, if any. */
  ref: unknown;
  /** The `ref` of the Thread's newest message. */
  newestRef(): Promise<unknown>;
  /** The whole text, if `text` is only a part of it. The channel attaches it. */
  whole?: string;
  /** The channel attaches these where it can, and sends `linksTo` the others. */
  files: LoadableFile[];
  /** Markdown with the addresses of these files, in the reader's language. */
  linksTo(files: StoredFile[]): Promise<string>;
  /** Set if the message goes into a pull request's description. It puts the Ticket's present receipts into one. */
  withReceipts?: (description: string) => Promise<string>;
  /** What earlier attempts have passed to `posted`. */
  posts: string[];
  buttons: Button[] | null;
  /** Set on a draft that its owner has approved. */
  letter: Letter | null;
  settings: Settings;
  /** When the message was written. */
  at: Date;
  /** Call this first. True if an earlier attempt may have posted the message, so that the channel must look for it. */
  begin(): Promise<boolean>;
  /** Call this right before each request that would show something. It throws while another attempt's request may arrive. */
  claim(): Promise<void>;
  /**
   * Call this with the channel's id of each post that shows a part of the message, also of one that an earlier attempt
   * made. A channel whose posts carry the message's own id need not.
   */
  posted(post: string): Promise<void>;
}

export interface Channel {
  name: ChannelName;
  /** Whether the Router may have to write for this channel. By default it may. */
  inUse?(settings: Settings): boolean;
  /** Called for each space in each API process, for routes under /v1. They are behind the token, with their JSON parsed. */
  serve?(app: IRouter, intake: ApiIntake): void;
  /** Called once in each API process, for routes that check their own senders. */
  receive?(app: IRouter, switchboard: Switchboard): void;
  /** Called once in each API process, to keep a connection open. Returns a function that closes it. */
  connect?(switchboard: Switchboard): () => void;
  /** Like `connect`, but called for each space, for the accounts that its settings list. */
  connectAccounts?(intake: Intake, feed: ChangeFeed): () => void;
  /** For a channel that defers or polls. Each source has one round at a time. */
  listening?: {
    /** The sources that need a round even if nothing arrives. */
    sources(settings: Settings): string[];
    open(source: string, notes: unknown, intake: ListenerIntake): Promise<Listener>;
  };
  /**
   * May be called again with the same message after a crash, and must not show it twice. Throw a Refusal if it can
   * never be sent: it is recorded as dropped and the Thread goes on. Any other error is retried. A Thread that the agent
   * has opened has its id as its key, until this returns another.
   */
  send(thread: Thread, message: Outgoing): Promise<string | void>;
}
