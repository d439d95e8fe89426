/** Makes a message of what has happened. Keys come from the content, so a webhook and a poll make one Trigger. */
import { FORGE, forgeName, issueKey } from '../../domain/forge.js';
import { hasAuthority, sameName, type Person } from '../../domain/people.js';
import { excerpt } from '../../domain/text.js';
import type { Card } from '../../domain/transcript.js';
import { MAX_MESSAGE_CHARS, type Incoming } from '../../domain/triggers.js';
import { commentingOnCode, reviewing, type Happening, type Topic, type Words } from './happenings.js';
import type { Round } from './notes.js';
import { isBot, mentionsIn, ownLogin, whoIs } from './people.js';
import type { Handover } from './repository.js';
import type { Account } from './shapes.js';

const SAME_ASK_MS = 60_000;
const MAX_ASKS_KEPT = 200;
const HANDED = {
  labeled: 'Labelled this for you.',
  assigned: 'Assigned this to you.',
  review_requested: 'Asked you for a review.',
};

/** A title and a description may be a guest's, and so are shown only once a member has pointed the agent at them. */
function aboutCard({ repo }: Round, { kind, number, url, title, description }: Topic, quoted: boolean): Card {
  return { kind, repo, number, url, ...(quoted && { title, text: description }) };
}

function post(
  { repo, intake }: Round,
  thread: string,
  message: Omit<Incoming, 'channel' | 'thread'> & { key: string },
) {
  return intake.accept({
    ...message,
    channel: FORGE,
    key: `${thread}/${message.key}`,
    thread,
    scope: repo,
  });
}

/** What code has seen reaches Tickets as a bot's word does: as data. */
export async function tellFact(
  round: Round,
  thread: string,
  message: Pick<Incoming, 'event' | 'text' | 'fact' | 'spill' | 'about'> & { key: string },
) {
  await post(round, thread, {
    fact: { kind: 'other' },
    ...message,
    author: { name: 'the forge', role: 'bot' },
    bot: true,
    addressed: false,
  });
}

/** False if it only repeats what the same person did a moment before or after. */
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
  return { name: `${forgeName(user?.login ?? '')} (edited)`, role: 'member' };
}

async function hearWords(round: Round, given: Words): Promise<void> {
  const { repo, settings, intake, forge, followed } = round;
  const thread = issueKey(repo, given.topic.number);
  const key = `${given.id}/${given.version}`;
  const versions = await intake.keysLike(FORGE, thread, `${thread}/${given.id}/`);
  if (versions.includes(`${thread}/${key}`) || (await forge?.wrote(given))) return;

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
  const isImplied = isOwn && !isOpening && verdict !== 'approved' && !text.startsWith('@');
  const addressed =
    isImplied ||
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

async function hearHandover(round: Round, topic: Topic, { how, to, by, at }: Handover): Promise<void> {
  const { repo, settings, forge, listed } = round;
  const own = how === 'labeled' ? (settings.github.label ?? settings.name) : await ownLogin(settings, forge);
  if (!by || !own || !sameName(own, to.replace(/\[bot\]$/, ''))) return;
  const author = await whoIs(settings, by, listed);
  const key = `${how}/${at}`;
  if (!isNewAsk(round, key, topic.number, by, at)) return;
  await post(round, issueKey(repo, topic.number), {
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

/** Everything after the repository was first listened to. Keys keep what has been heard from being heard again. */
export async function hear(round: Round, happening: Exclude<Happening, { type: 'changed' }>): Promise<void> {
  const { repo, notes, listed } = round;
  const { topic } = happening;
  const thread = issueKey(repo, topic.number);
  const about = aboutCard(round, topic, false);
  const isNew = (at = 0, from = notes.began) => at >= (from ?? Date.now() - SAME_ASK_MS);

  switch (happening.type) {
    case 'words':
      return hearWords(round, happening);
    case 'handover':
      return hearHandover(round, topic, happening);
    case 'closed': {
      const { merged, by, at } = happening;
      const text = `This ${topic.kind} was ${merged ? 'merged' : 'closed'}${by ? ` by ${by}` : ''}.`;
      return tellFact(round, thread, {
        key: `closed/${at}`,
        event: merged ? 'merged' : 'closed',
        text,
        about,
        fact: { kind: 'closed', merged },
      });
    }
    case 'reopened': {
      const closings = (await round.intake.keysLike(FORGE, thread, `${thread}/closed/`)).length;
      if (closings === 0) return;
      await tellFact(round, thread, {
        key: `reopened/${closings}`,
        event: 'reopened',
        text: `This ${topic.kind} was reopened.`,
        about,
        fact: { kind: 'reopened' },
      });
      round.followed = await round.intake.followed(repo);
      return;
    }
    case 'pushed': {
      const { commit, by } = happening;
      const text = `This pull request's branch is now at ${commit}${by ? `, pushed by ${by}` : ''}. Fetch it before you change anything.`;
      return tellFact(round, thread, {
        key: `pushed/${commit}`,
        event: 'push',
        text,
        about,
        fact: { kind: 'pushed', commit },
      });
    }
    case 'handovers': {
      // One that was merged into another has no key, and is remembered only for a while.
      const from = notes.asked.length === MAX_ASKS_KEPT ? notes.asked[0]?.at : notes.began;
      for (const each of (await listed?.handovers(topic.number)) ?? [])
        if (isNew(each.at, from)) await hearHandover(round, topic, each);
      return;
    }
    case 'reviews': {
      const comments = (await listed?.inlineComments(topic.number)) ?? [];
      const reviews = (await listed?.reviews(topic.number)) ?? [];
      for (const each of comments.filter(({ created_at: at }) => isNew(at)))
        await hearWords(round, commentingOnCode(topic, each));
      for (const each of reviews
        .filter(({ submitted_at: at }) => isNew(at))
        .flatMap((review) => reviewing(topic, review)))
        await hearWords(round, each);
    }
  }
}
