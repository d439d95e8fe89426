/** The team's Router passes a message that it cannot place to its author's own Router, which may read their chat. */
import { Refusal } from '../../domain/errors.js';
import { answerIsPrivate, privateAnswerKey } from '../../domain/messages/passing.js';
import { hasAuthority, personWithId } from '../../domain/people/people.js';
import type { DecisionHandler } from './decision-context.js';

/**
 * The copy has its author's words, files and role. It does not go through intake, which has read any command in those
 * words already, so passing approves nothing. It is in a chat, and so cannot be passed again.
 */
export const pass: DecisionHandler = async ({ tx, settings }, trigger) => {
  const { id, kind, chat, author, role } = trigger;
  if (chat !== null)
    throw new Refusal({ en: 'the message is in their own chat already', zh: '这条消息已经在本人的私聊里了' });
  if (kind !== 'request' || !hasAuthority(role) || !hasAuthority(personWithId(settings, author).role))
    throw new Refusal({ en: "only a member's request can be passed on", zh: '只有成员直接提出的请求才能转到私聊' });
  if (await tx.triggers.wasPassedOn(id)) return { kind: 'passedOn', again: true };

  const thread = await tx.threads.openBeside(trigger, settings);
  const { event, text, images, files, replyTo, about, spill } = trigger;
  const copy = await tx.triggers.add({
    ...{ kind, event, author, role, text, images, files, replyTo, about, spill },
    thread: thread.id,
    passedFrom: id,
    outcomes: [
      { kind: 'admitted', as: kind, why: `the team's Router passed on ${id}` },
      { kind: 'sent', to: 'Router' },
    ],
  });
  await tx.deliveries.toRouter(copy);
  await tx.outbox.say(trigger, answerIsPrivate(trigger, thread), { key: privateAnswerKey(id) });
  return { kind: 'passedOn' };
};
