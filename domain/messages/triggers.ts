import type { ForgeFact } from '../forge/pulls.js';
import type { Card } from '../models/transcript.js';
import { type AuthorRole, hasAuthority, type Person } from '../people/people.js';
import type { Reader } from '../people/reader.js';
import type { Report } from '../tickets/reports.js';
import type { StoredFile } from './files.js';
import type { Outcome } from './outcomes.js';

/** The `from` of the agent's own messages. No person may take this name. */
export const AGENT = 'agent';

/** The recipient of deliveries that no Ticket takes, and the name of the team's Router's transcript and workflow. */
export const ROUTER = 'router';

/** The recipient, transcript and workflow of the Router's second lane, which takes the candidates. */
export const CANDIDATES = 'candidates';

/** The transcript of the calls that judge guests' candidates. */
export const JUDGE = 'judge';

export const laneOf = ({ kind }: Pick<Trigger, 'kind'>) => (kind === 'candidate' ? CANDIDATES : ROUTER);

/** The `event` of a Trigger that a reminder or a routine made. No channel may use it. */
export const ROUTINE_EVENT = 'routine';

/** This prefix and a Trigger's id make the outbox key of the notice that the Trigger has to wait. */
export const DELAY_KEY = 'delay:';

export const MAX_MESSAGE_CHARS = 100_000;
export const MAX_FILES = 20;
export const MAX_SPILL_CHARS = 400_000;

/** In a Trigger's text, this begins the line that names each attached file. These lines follow its author's words. */
export const ATTACHED = '[Attached: ';

/** In a Trigger's spill, these begin each attached file, and what its author has quoted. Files come first. */
export const SPILLED_FILE = '\n\n[The file ';
export const SPILLED_QUOTATION = '\n\n[Quoted, and not ';

export interface Thread {
  id: string;
  channel: string;
  /** The channel's own name for the Thread. */
  key: string;
  /** The id of the person whose chat the Thread is a part of, if any. Such a Thread is private to that person. */
  chat: string | null;
  /** The chat channel or group that the Thread belongs to. */
  room: string | null;
  /** The Thread is an owner's conversation with the Watchdog, which answers and sends there itself. */
  watchdog: boolean;
}

export type TriggerKind = 'request' | 'candidate' | 'ignored' | 'report';

export interface Trigger {
  id: string;
  /** Orders Triggers and the agent's sent messages together. */
  position: number;
  thread: string;
  /** `channel`, `chat` and `room` are those of the Trigger's Thread. */
  channel: string;
  chat: string | null;
  room: string | null;
  kind: TriggerKind;
  /** What sort of thing happened, in its channel's words, such as "message". */
  event: string;
  /** A person's id, a stranger's name or, for a report, the Ticket's id. */
  author: string;
  /** The author's role when it arrived. A report has none, and so no authority. */
  role: AuthorRole | null;
  text: string;
  images: string[];
  files: StoredFile[];
  /** The channel's note of where exactly the message was written, which the reply needs. */
  ref: unknown;
  /** The id of the message that this one answers. */
  replyTo: string | null;
  /** The id of the message in a team's Thread that this one repeats, for its author's own Router. */
  passedFrom: string | null;
  /** What the message is about, such as an issue or a line of code. */
  about: Card | null;
  /** A long continuation of the text, such as a log. It is shown only on request, and is not searched. */
  spill: string | null;
  report: (Omit<Report, 'text'> & { ticket: string }) | null;
  /** What became of the Trigger, step by step. */
  outcomes: Outcome[];
  /** The policy that was found to apply to the Trigger. */
  policy: string | null;
  at: Date;
}

const MAX_POINTED_AT = 3;

/** The ids of the messages that a member's request names. */
export function idsPointedAt({ kind, role, text }: Trigger): string[] {
  if (kind !== 'request' || !hasAuthority(role)) return [];
  return [...new Set(text.match(/\btrg_\w+/g))].slice(0, MAX_POINTED_AT);
}

/** A message as a channel hands it to intake. */
export interface Incoming {
  channel: string;
  /** The channel's own id for the message: the same key again is the same Trigger. */
  key?: string;
  /** A Thread's key or id. Without one, the message is a top-level one in its author's flat conversation. */
  thread?: string;
  /** The id of the Trigger, or of the agent's message, that the author has chosen to answer. */
  replyTo?: string;
  /** The author has chosen to answer something that is no known message, so a plain yes is not for the agent's request. */
  repliesToUnknown?: boolean;
  /** A new Thread becomes part of this person's chat, or of this room. */
  chat?: string;
  room?: string;
  /** The message is in a flat conversation, and replies to nothing. */
  topLevel?: boolean;
  /**
   * The message is a reply that mentions nobody else. It counts as addressed if its author has been talking with the
   * agent.
   */
  continues?: boolean;
  /** Where to look for a command that needs no model, if `text` has more around it, such as a signature. */
  bare?: string;
  /** The message makes the drafts that answer earlier messages of its Thread outdated, so they must not be sent. */
  outdates?: boolean;
  /** If the message is an edit, this is the prefix of the keys of its earlier versions. */
  revises?: string;
  /** When a chat's message was written or last edited, by that chat's clock. */
  sentAt?: number;
  /** If set, the message is stored and ignored for this reason, whatever the rules say. */
  ignore?: string;
  /** What rules match on: a chat channel, a repository, or the Thread's key. */
  scope?: string;
  author: Person;
  bot: boolean;
  event: string;
  /** The message was sent on its author's behalf, with someone else's token, and so approves nothing. */
  relayed?: boolean;
  /** The sender may not write into other people's chats. */
  confined?: boolean;
  /** Set if the message came through the API. The sender can attach only the images that they may open. */
  sender?: Reader;
  addressed: boolean;
  text: string;
  /** Ids that `Intake.keepImage` gave. */
  images?: string[];
  /** Ids of images that the sender says were uploaded earlier. Intake checks that the sender may see them. */
  uploadedImages?: string[];
  /** What `Intake.keepFile` gave. */
  files?: StoredFile[];
  ref?: object;
  about?: Card;
  spill?: string;
  /** If the message is a request, a reaction acknowledges it in place of words. */
  takesReaction?: boolean;
  /** Another name by which the message may address the agent. */
  alias?: string;
  /** Set if the message tells of something that code has seen on the forge, such as a merge. */
  fact?: ForgeFact;
}

/** What was said, by a person or by the agent. */
export interface Message {
  id: string;
  thread: string;
  chat: string | null;
  from: string;
  role: AuthorRole | null;
  text: string;
  files: StoredFile[];
  /** What models are shown in place of the text and the files, if those come of someone else's private work. */
  forModels: string | null;
  at: Date;
}

/** A message that someone has answered, and what it was about. */
export interface Replied extends Message {
  tickets: string[];
  /** The approval that it asked for. */
  approval?: string;
}
