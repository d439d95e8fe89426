/** What a person's own Router is shown of a team's Thread, whose conversation is in another Router's transcript. */
import { describeOutcomes } from '../../domain/messages/outcomes.js';
import type { Message, Trigger } from '../../domain/messages/triggers.js';
import type { Card } from '../../domain/models/transcript.js';
import { HOUR_MS } from '../../domain/time.js';
import { channelLabel } from '../../runtime/channel-names.js';
import { CHARS, messageCard } from '../cards.js';
import type { RoundLookup } from './tables.js';

const NEIGHBOURS = 6;
/** After this long, a direct message is not taken to follow on from what its author asked in a team's Thread. */
const FOLLOWS_MS = 12 * HOUR_MS;

const PASSED = 'It was written here, and passed on to you. Your answer goes to their chat, so say what it is about.';

async function threadCard({ tx, reader, settings }: RoundLookup, asked: Trigger, messages: Message[]): Promise<Card> {
  const tickets = await tx.tickets.onThread(asked.thread, reader, NEIGHBOURS);
  return {
    id: asked.thread,
    kind: 'thread',
    channel: channelLabel(asked.channel),
    before: messages.map((message) => messageCard(settings, message, CHARS.neighbour)),
    ...(tickets.length > 0 && {
      tickets: tickets.map(({ id, title, status }) => ({ id, kind: 'ticket', title, status })),
    }),
  };
}

/** The team's Thread from which a request in a chat was passed on, or in which its author made their last one. */
export async function teamThreadOf(lookup: RoundLookup, trigger: Trigger): Promise<Record<string, Card>> {
  const { tx, reader } = lookup;
  const { chat, author, kind, passedFrom, position, at } = trigger;
  if (kind !== 'request' || chat !== author || !reader.team) return {};
  if (passedFrom) {
    const original = await tx.triggers.get(passedFrom);
    const card = await threadCard(lookup, original, await tx.messages.leadingUpTo(original, reader, NEIGHBOURS));
    // The team's Router may have acted on a part of the message.
    return { passedFrom: { ...card, history: describeOutcomes(original.outcomes), note: PASSED } };
  }
  if (lookup.chatOnly) return {};
  const last = await tx.triggers.requestBefore(trigger);
  if (last?.chat !== null || at.getTime() - last.at.getTime() > FOLLOWS_MS) return {};
  const messages = await tx.messages.before({ reader, thread: last.thread }, position, NEIGHBOURS);
  return { lastAskedIn: await threadCard(lookup, last, messages) };
}
