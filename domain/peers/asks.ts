/** An ask is a Job in which a Worker sends a peer one message, and which ends with the peer's answer or question. */
import type { Call } from '../calls/calls.js';
import type { PeerInput } from '../calls/inputs.js';
import type { StoredFile } from '../messages/files.js';
import type { Settings } from '../settings/settings.js';
import { DAY_MS, MINUTE_MS } from '../time.js';
import { isPeerId, peerId, peerWithId } from './peers.js';
import type { Peer } from './settings.js';

/** Answers to a peer's questions count too, so two agents cannot talk for ever. */
export const MAX_ASKS_PER_TICKET = 30;
export const MAX_ASK_CHARS = 20_000;
/** An ask that is older than this is given up, and its task cancelled. */
export const ASK_LIFE_MS = 14 * DAY_MS;
/** A failure that lasts this long is told to the Worker and its person. */
export const TELL_OF_FAILURE_MS = 5 * MINUTE_MS;
export const GIVE_UP_MS = 3 * DAY_MS;

export type AskState =
  /** The machine has yet to send the server the files. */
  | 'collecting'
  | 'unsent'
  | 'working'
  /** The Job has ended with a question, and the peer's task waits for the answer. */
  | 'asking'
  /** Nobody wants the answer any more, and the peer has yet to be told. */
  | 'withdrawn'
  | 'ended';

/** The columns of migration 030, which says what each holds. */
export interface AskProgress {
  state: AskState;
  files: StoredFile[];
  context: string | null;
  task: string | null;
  question: string | null;
  repeated: boolean;
  sentAt: Date | null;
  failingSince: Date | null;
  toldOfFailure: boolean;
}

/** `attempted` says that a send has begun, so the peer may have the message. */
export type Ask = Call & AskProgress & { input: PeerInput; attempted: boolean };

export const isAsk = (call: Call): call is Call & { input: PeerInput } => call.input.kind === 'peer';

const SHORTEST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 5 * MINUTE_MS;

/** The wait before the next look is a tenth of the time so far, so it adds little to what the peer itself takes. */
export const waitAfter = (since: Date): number =>
  Math.round(Math.min(Math.max((Date.now() - since.getTime()) / 10, SHORTEST_WAIT_MS), LONGEST_WAIT_MS));

/** The peers that can be asked on this author's behalf. A peer gets no use of our tokens unless its `asks` says so. */
export function peersAskableBy(author: string | null, settings: Settings): Peer[] {
  const reachable = settings.peers.filter(({ name, url }) => url !== undefined || settings.peerSpaces?.includes(name));
  if (!isPeerId(author)) return reachable;
  const allowed = peerWithId(settings, author)?.asks.map(peerId) ?? [];
  return reachable.filter(({ name }) => allowed.includes(peerId(name)) && peerId(name) !== author);
}

export const describePeer = ({ name, description }: Peer): string => (description ? `${name} (${description})` : name);
