/** What a channel says of an event, so that its space can be chosen before any of its words are stored. */
import type { Source } from './sources.js';

/** The chats that serve every space. Settings give a person's id on each. */
export type SharedChat = 'slack' | 'feishu';

export const isSharedChat = (channel: string): channel is SharedChat => channel === 'slack' || channel === 'feishu';

/** A channel or group, or the direct messages of the user with this id. */
export type Conversation = { channel: SharedChat } & ({ room: string } | { user: string });

export interface DirectAddress {
  channel: SharedChat;
  user: string;
  /** The channel's id for the message, which all its edits share. */
  post?: string;
  /** If the message is in a thread: the Thread's key, and its first post. */
  thread?: { key: string; root: string };
  /** The posts that the message answers, forwards or links to, or whose button was pressed. */
  cited: string[];
  /** It is read for ids and commands, and is not kept. */
  text: string;
  /** When it was written, in milliseconds by the channel's clock. */
  sentAt?: number;
  /** Only the space that has the earlier version can tell whether an edit asks for anything. */
  isEdit?: boolean;
}

/** `echoOf` marks a post of the agent's that has come back as an event. It is an id by which the sender knows it. */
export type Address =
  DirectAddress | ({ channel: string; post?: string } & Source) | { channel: string; echoOf: string };
