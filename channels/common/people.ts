import { asPerson, type Person, sameName, stranger } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { SharedChat } from '../../domain/spaces/addresses.js';
import { oneLine } from '../../domain/text.js';
import { tellOperator } from '../../runtime/part.js';
import type { Intake } from '../channel.js';

const MAX_TOLD = 100;
const told = new Set<string>();

/** Who has this id on a chat channel. A stranger's name includes it, so that nobody can pass for someone else. */
export function whoHas(
  { people, bots }: Settings,
  channel: SharedChat,
  id: string,
  shown: string,
  isBot: boolean,
): Person {
  const known = isBot ? undefined : people.find((person) => person[channel] === id);
  if (known) return asPerson(known);
  const bot = isBot ? bots.find(({ name }) => name === id || sameName(name, shown)) : undefined;
  return bot ? stranger(bot.name, 'bot') : stranger(`${oneLine(shown, 60)} (${id})`.trim());
}

/** A guest gets no answer, which on the first day looks like a fault. So the operator is told why, once. */
export function mentionStranger(notice: string): void {
  if (told.size < MAX_TOLD && !told.has(notice)) tellOperator(notice);
  if (told.size < MAX_TOLD) told.add(notice);
}

/** `id` is the guest's on the chat, and `shown` is how the operator would know them. */
export async function mentionGuest(intake: Intake, channel: SharedChat, id: string, shown: string): Promise<void> {
  const isOfThisSpace = (await intake.settings()).people.some((person) => person[channel] === id);
  const remedy =
    !isOfThisSpace && (await intake.isListed(channel, id))
      ? 'add them to the people of the space that they wrote to'
      : `give a person that id as "${channel}" in settings`;
  const chat = { slack: 'Slack', feishu: 'Feishu' }[channel];
  mentionStranger(`${shown} wrote to the agent on ${chat}, and is a guest. To let them in, ${remedy}.`);
}
