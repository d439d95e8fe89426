import type { BareCommand } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { hasEnded } from '../../domain/tickets/phase.js';
import { tellOfJoining, tooLateToJoin } from '../../domain/tickets/same-work.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'sameWork' | 'tickets' | 'stops' | 'subscriptions' | 'threads' | 'settings' | 'outbox'>;

/** A Worker gets what is written in its Threads from then on, so a result for a private chat comes in a new Thread of it. */
async function threadForResult(tx: Tx, trigger: Trigger): Promise<string> {
  if (trigger.chat === null) return trigger.thread;
  return (await tx.threads.openBeside(trigger, await tx.settings.current())).id;
}

/**
 * Gives up the sender's own Ticket for a colleague's that they were told is the same work. With any other Ticket's id,
 * "join" is a message like any other.
 */
export async function obeyJoin(tx: Tx, trigger: Trigger, { target = '' }: BareCommand): Promise<Outcome | undefined> {
  const { author, thread } = trigger;
  const duplicates = await tx.sameWork.duplicatesOf(target, author);
  if (duplicates.length === 0) return undefined;
  // Each of the two may say "join", and the second must not stop the one Ticket that is left.
  if (hasEnded((await tx.tickets.get(target)).status)) {
    await tx.outbox.say(trigger, tooLateToJoin(target));
    return { kind: 'endedAlready', ticket: target };
  }
  for (const own of duplicates) if (!hasEnded(own.status)) await tx.stops.stop(own, { by: author, thread });
  await tx.subscriptions.add(target, await threadForResult(tx, trigger), author);
  await tx.outbox.say(trigger, tellOfJoining(target), { tickets: [target] });
  return { kind: 'joined', ticket: target };
}
