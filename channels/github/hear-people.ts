/** Makes a message of what someone wrote or handed over, and works out whether it is addressed to the agent. */
import { FORGE, forgeName, issueKey } from '../../domain/forge/forge.js';
import { speaksOfMerging } from '../../domain/forge/merge-words.js';
import { MAX_MESSAGE_CHARS } from '../../domain/messages/triggers.js';
import { hasAuthority, type Person, sameName, stranger } from '../../domain/people/people.js';
import { excerpt } from '../../domain/text.js';
import type { Topic, Words } from './events.js';
import { isBot, mentionsIn, ownLogin, whoIs } from './people.js';
import { aboutCard, post, tellFact } from './post.js';
import { replyOf } from './replies.js';
import type { Handover } from './repository.js';
import type { Round } from './round.js';
import type { Account } from './shapes.js';

export const SAME_ASK_MS = 60_000;
export const MAX_ASKS_KEPT = 200;
const HANDED = {
  labeled: 'Labelled this for you.',
  assigned: 'Assigned this to you.',
  review_requested: 'Asked you for a review.',
};

/** People mention, label and assign all at once. Only the first of these to be heard of counts as a request. */
function isNewAsk({ notes }: Round, key: string, number: number, { login }: Account, at = Date.now()): boolean {
  const same = notes.asked.find(
    (each) => each.number === number && each.login === login && Math.abs(each.at - at) < SAME_ASK_MS,
  );
  if (!same) notes.asked = [...notes.asked, { number, login, at, key }].slice(-MAX_ASKS_KEPT);
  return !same || same.key === key;
}

/** A poll cannot tell who changed a text, and anyone who may write could have. So it is no longer its author's. */
async function writerOf({ settings, listed }: Round, { user, editor }: Words): Promise<Person> {
  const person = await whoIs(settings, editor ?? user, listed);
  if (editor !== null || !hasAuthority(person.role)) return person;
  return stranger(`${forgeName(user?.login ?? '')} (edited)`, 'member');
}

export async function hearWords(round: Round, given: Words): Promise<void> {
  const { repo, settings, intake, forge, followed } = round;
  const thread = issueKey(repo, given.topic.number);
  const key = `${given.id}/${given.version}`;
  const versions = await intake.keysLike(FORGE, thread, `${thread}/${given.id}/`);
  if (versions.includes(`${thread}/${key}`) || (await forge?.wrote(given))) return;
  if (!(await intake.isFirstToHear(FORGE, `${thread}/${given.id}`))) return;

  const words = versions.length > 0 && given.editor === undefined ? { ...given, editor: null } : given;
  const { event, topic, body, verdict, ref, code, editor } = words;
  const account = editor ?? words.user;
  if (!account && verdict === 'approved')
    return tellFact(round, thread, { key, event, text: 'A deleted account approved this pull request.' });

  const author = await writerOf(round, words);
  const isOpening = given.id === 'opened';
  const text = isOpening ? `${topic.title}\n\n${body}`.trim() : body.trim() || `(${verdict ?? 'empty'}, with no text)`;
  const mentions = mentionsIn(text);
  const isNamed = mentions.includes(settings.name.toLowerCase().replaceAll(' ', '-'));
  const alias = isNamed || mentions.length === 0 ? undefined : await ownLogin(settings, forge);
  const isMentioned = isNamed || mentions.includes(alias?.toLowerCase() ?? '');
  const isOwn = followed.some(({ number, own }) => own && number === topic.number);
  // On its own pull request people speak to the agent, unless they turn to someone else or merely approve.
  const isImplied = isOwn && !isOpening && (verdict !== 'approved' || speaksOfMerging(text)) && !text.startsWith('@');
  const { ownWords, ...reply } = hasAuthority(author.role) ? await replyOf(round, words) : {};
  const answersAgent = ownWords !== undefined && mentionsIn(ownWords).length === 0;
  const addressed =
    isImplied ||
    answersAgent ||
    (isMentioned &&
      (!isOpening || !account || editor !== undefined || isNewAsk(round, key, topic.number, account, words.at)));

  await post(round, thread, {
    key,
    event,
    author,
    bot: account !== null && isBot(settings, account),
    addressed,
    continues: event !== 'review' && !isOpening && mentions.length === 0,
    revises: editor === undefined ? undefined : `${thread}/${given.id}/`,
    ignore: given.isMoot ? 'its issue had been closed by the time that it was heard of' : undefined,
    alias,
    ...reply,
    text: excerpt(text, MAX_MESSAGE_CHARS),
    ref,
    takesReaction: ref !== undefined,
    about: {
      ...aboutCard(round, topic, addressed && hasAuthority(author.role) && !isOwn && !isOpening),
      ...(editor !== undefined && { edited: true }),
      review: verdict,
      code,
    },
  });
}

export async function hearHandover(round: Round, topic: Topic, { how, to, by, at }: Handover): Promise<void> {
  const { repo, settings, intake, forge, listed } = round;
  const own = how === 'labeled' ? (settings.github.label ?? settings.name) : await ownLogin(settings, forge);
  if (!by || !own || !sameName(own, to.replace(/\[bot\]$/, ''))) return;
  const author = await whoIs(settings, by, listed);
  const key = `${how}/${at}`;
  const thread = issueKey(repo, topic.number);
  if (!isNewAsk(round, key, topic.number, by, at) || !(await intake.isFirstToHear(FORGE, `${thread}/${key}`))) return;
  await post(round, thread, {
    key,
    event: how,
    author,
    bot: isBot(settings, by),
    addressed: true,
    text: HANDED[how],
    ref: { on: 'issue' },
    takesReaction: true,
    about: aboutCard(round, topic, hasAuthority(author.role)),
  });
}
