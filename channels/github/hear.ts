/**
 * Turns a repository's events into messages for intake. Keys come from the content, so a webhook and a poll of the same
 * event make one Trigger.
 */
import { FORGE, issueKey } from '../../domain/forge/forge.js';
import { commentingOnCode, type ForgeEvent, reviewing } from './events.js';
import { hearHandover, hearWords, MAX_ASKS_KEPT, SAME_ASK_MS } from './hear-people.js';
import { aboutCard, tellFact } from './post.js';
import type { Round } from './round.js';

/** Safe to call again with the same event, since it makes the same key. */
export async function hear(round: Round, forgeEvent: Exclude<ForgeEvent, { type: 'changed' }>): Promise<void> {
  const { repo, notes, listed } = round;
  const { topic } = forgeEvent;
  const thread = issueKey(repo, topic.number);
  const about = aboutCard(round, topic, false);
  const isNew = (at = 0, from = notes.began) => at >= (from ?? Date.now() - SAME_ASK_MS);

  switch (forgeEvent.type) {
    case 'words':
      return hearWords(round, forgeEvent);
    case 'handover':
      return hearHandover(round, topic, forgeEvent);
    case 'closed': {
      const { merged, by, at } = forgeEvent;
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
      const { commit, by } = forgeEvent;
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
      // A handover that only repeated another left no Trigger, so it is known only while it is in the notes.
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
