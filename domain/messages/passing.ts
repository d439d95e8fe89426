/** What is said in a team's Thread when the answer goes to the asker's own chat. It tells nothing of that chat. */
import type { Words } from '../language.js';
import type { Thread } from './triggers.js';

type Place = Pick<Thread, 'channel'>;

export const answerIsPrivate = (asked: Place, answered: Place): Words =>
  asked.channel === answered.channel
    ? { en: 'I will answer you in a direct message.', zh: '我会私信回复你。' }
    : { en: 'I will answer you privately, in our own chat.', zh: '我会在我们的私聊里回复你。' };

/** Whoever has asked is told only once that the answer comes elsewhere. */
export const privateAnswerKey = (request: string): string => `elsewhere:${request}`;
