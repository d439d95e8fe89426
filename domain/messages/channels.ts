/** What the rest of the system must know of each channel. */
import type { Standing } from '../people/people.js';

interface Traits {
  /** People talk there, and can be sought out there. Elsewhere they read at leisure, and want all of it. */
  chat?: true;
  /** A longer reply is cut, and the whole is attached. */
  maxWords?: number;
  /** What outsiders write there is addressed to one person. */
  personal?: true;
  /** Anyone may be reading, so nothing is said there of the instance's own troubles. */
  open?: true;
}

const CHANNELS = {
  web: { chat: true },
  slack: { chat: true, maxWords: 100 },
  feishu: { chat: true, maxWords: 100 },
  github: { open: true },
  email: { personal: true },
  calendar: { personal: true },
} satisfies Record<string, Traits>;

export type ChannelName = keyof typeof CHANNELS;
export const CHANNEL_NAMES = Object.keys(CHANNELS) as ChannelName[];

export const traitsOf = (channel: string): Traits => CHANNELS[channel as ChannelName] ?? {};

/** Whose mail or calendar an outsider's message is in. Only that person's policies apply to it. */
export function recipientOf({
  channel,
  chat,
  role,
}: {
  channel: string;
  chat?: string | null;
  role: Standing | null;
}): string | undefined {
  return (role === 'guest' && traitsOf(channel).personal && chat) || undefined;
}

/** Pressing it is the same as saying its words. */
export interface Button {
  label: string;
  says: string;
}
