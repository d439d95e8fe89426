import { describeVerdict } from '../../domain/calls/approval-texts.js';
import type { Approval } from '../../domain/calls/approvals.js';
import { Refusal } from '../../domain/errors.js';
import type { BareCommand, CommandContext } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { readerOfAuthor } from '../../domain/people/access.js';
import { oneLine } from '../../domain/text.js';
import type { Slice } from '../../store/database.js';

type Tx = Slice<'approvals' | 'drafts' | 'outbox'>;

/**
 * The approval that a verdict without an id refers to. It must be the only pending one, and must not have just replaced
 * another, so that there is no doubt which one the person has read.
 */
function soleApproval([newest, ...earlier]: Approval[], verb: string): Approval {
  const replaced = earlier[0]?.state === 'withdrawn' || earlier[0]?.state === 'expired';
  if (newest?.state === 'pending' && !replaced && !earlier.some(({ state }) => state === 'pending')) return newest;
  throw new Refusal(`Say which: \`${verb}\` with the apr_… id of the request that you have read.`);
}

/** With nothing to decide, "approve" is a message like any other. */
export async function obeyVerdict(
  tx: Tx,
  trigger: Trigger,
  { verb, target, always }: BareCommand,
  { topLevel, relayed }: CommandContext,
): Promise<Outcome | undefined> {
  const { thread, author, text } = trigger;
  const asked = target ? [] : await tx.approvals.askedIn(topLevel ? { chat: author } : { thread });
  if (!target && !asked.some(({ state }) => state === 'pending')) return undefined;
  try {
    const approval = target ? await tx.approvals.find(target, readerOfAuthor(trigger)) : soleApproval(asked, verb);
    if (!approval) throw new Refusal(`There is no request ${oneLine(target ?? '', 40)}.`);
    if (relayed && verb === 'approve') {
      throw new Refusal(
        `A message that was sent on your behalf approves nothing. Run \`super-agent approve ${approval.id}\` with your own token.`,
      );
    }
    const verdict = verb === 'deny' ? 'denied' : always ? 'ticket' : 'once';
    await tx.approvals.decide(approval, verdict, author, text);
    await tx.outbox.say(thread, `${approval.id} is ${describeVerdict(verdict, approval.action)}.`);
    return { kind: 'decided', approval: approval.id, verdict };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await tx.outbox.say(thread, error.message);
    return { kind: 'refused', why: error.message };
  }
}

/** A "yes" approves and sends nothing, so its author is told what to say instead. It then goes on as any message. */
export async function explainApproving(
  tx: Tx,
  { thread, author }: Trigger,
  _command: BareCommand,
  { topLevel }: CommandContext,
): Promise<undefined> {
  const asked = await tx.approvals.askedIn(topLevel ? { chat: author } : { thread });
  const id = asked.find(({ state }) => state === 'pending')?.id;
  if (id)
    await tx.outbox.say(thread, `That approves nothing. To approve, say just \`approve ${id}\`.`, { key: `how:${id}` });
  const [draft] = await tx.drafts.waiting(author, topLevel ? undefined : thread);
  if (draft)
    await tx.outbox.say(thread, 'That sends nothing. To send the draft, say just `send`.', { key: `how:${draft.id}` });
  return undefined;
}
