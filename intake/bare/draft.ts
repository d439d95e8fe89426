import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { readerOfAuthor } from '../../domain/people/access.js';
import { oneLine } from '../../domain/text.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'drafts' | 'outbox'>;

const CLOSED = {
  new: 'has not been shown to you yet',
  approved: 'is on its way',
  outdated: 'was withdrawn, because its meeting has changed',
  sent: 'has been sent already',
  discarded: 'was discarded',
  replaced: 'was replaced by a newer one',
};

/** With no draft waiting, "send" is a message like any other. */
export async function obeyDraft(
  tx: Tx,
  trigger: Trigger,
  { verb, target }: BareCommand,
  { topLevel, relayed }: CommandContext,
): Promise<Outcome | undefined> {
  const { thread, author } = trigger;
  const meant = target
    ? [await tx.drafts.find(target, readerOfAuthor(trigger))]
    : await tx.drafts.waiting(
        author,
        topLevel ? undefined : thread,
        verb === 'discard' ? ['shown', 'approved'] : ['shown'],
      );
  if (meant.length === 0) return undefined;
  const refuse = (why: string) =>
    tx.outbox.say(trigger, why, { forGuest: meant.length > 1 }).then((): Outcome => ({ kind: 'refused', why }));

  if (meant.length > 1)
    return refuse(
      [
        'Which one?',
        ...meant.map(
          (each) =>
            `- \`${verb} ${each?.id}\`: ${JSON.stringify(oneLine(each?.letter.subject ?? '', 60))} to ${each?.letter.to.join(', ')}`,
        ),
      ].join('\n'),
    );
  const [draft] = meant;
  if (!draft) return refuse(`You have no draft ${oneLine(target ?? '', 40)}.`);
  if (verb === 'discard' && (draft.state === 'shown' || draft.state === 'approved')) {
    await tx.drafts.discard(draft);
    await tx.outbox.say(
      trigger,
      draft.state === 'shown' ? 'Discarded.' : 'Discarded. If it was just going out, I will tell you.',
    );
    return { kind: 'draftDiscarded', draft: draft.id };
  }
  if (draft.state !== 'shown') return refuse(`${draft.id} ${CLOSED[draft.state]}.`);
  if (relayed) return refuse('A message that was sent on your behalf sends nothing. Say it with your own token.');
  await tx.drafts.send(draft, thread);
  return { kind: 'draftApproved', draft: draft.id };
}
