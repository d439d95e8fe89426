/** What the rest of the system must know of each channel. */
import type { AuthorRole } from '../people/people.js';

interface Traits {
  /** The channel is a chat, where the agent can seek people out. Other channels are read at leisure. */
  chat?: true;
  /** A longer reply is cut, and the whole is attached. */
  maxWords?: number;
  /** People expect no more there, although nothing is cut. */
  usualWords?: number;
  /** What outsiders write there is addressed to one person. */
  personal?: true;
  /** Outsiders read the channel, so the instance's own troubles are never mentioned there. */
  open?: true;
}

const CHANNELS = {
  web: { chat: true, usualWords: 100 },
  slack: { chat: true, maxWords: 100 },
  feishu: { chat: true, maxWords: 100 },
  github: { open: true },
  email: { personal: true },
  calendar: { personal: true },
  a2a: { open: true },
} satisfies Record<string, Traits>;

export type ChannelName = keyof typeof CHANNELS;
export const CHANNEL_NAMES = Object.keys(CHANNELS) as ChannelName[];

export const traitsOf = (channel: string): Traits => CHANNELS[channel as ChannelName] ?? {};

/** The person in whose mail or calendar an outsider's message is. Only that person's policies apply to it. */
export function recipientOf({
  channel,
  chat,
  role,
}: {
  channel: string;
  chat?: string | null;
  role: AuthorRole | null;
}): string | undefined {
  return (role === 'guest' && traitsOf(channel).personal && chat) || undefined;
}

/** Pressing a button is the same as writing its `says`. */
export interface Button<Label = string> {
  label: Label;
  says: string;
}
