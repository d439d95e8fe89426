/** A yes or no in a person's own words. It is a verdict only if it answers a request and could mean nothing else. */
import { exactWords } from '../../domain/calls/approval-texts.js';
import type { Approval, Verdict } from '../../domain/calls/approvals.js';
import { asksToMerge } from '../../domain/calls/calls.js';
import { type BareCommand, type CommandContext, parseBareCommand } from '../../domain/messages/bare-commands.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import { readAnswer, saysNothingElse } from '../../domain/messages/plain-answers.js';
import { AGENT, type Trigger } from '../../domain/messages/triggers.js';
import { readerOfAuthor } from '../../domain/people/access.js';
import { reasonForWaiting } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';
import { giveVerdict, isPending, soleApproval, type VerdictStore } from './verdict.js';

type Tx = VerdictStore & Slice<'messages' | 'triggers' | 'drafts' | 'merges'>;

interface Said {
  text: string;
  /** The agent's names. */
  names: string[];
  command?: BareCommand;
}

const MESSAGES_READ = 12;
const MAX_TICKETS = 100;

const isAskingStatus = (text: string) => parseBareCommand(text, '')?.verb === 'status';

/** Whether a question or a draft awaits the person in the same place, to which a yes could belong as well. */
async function awaitsOtherAnswer(tx: Tx, trigger: Trigger, topLevel: boolean): Promise<boolean> {
  const { thread, author } = trigger;
  const reader = readerOfAuthor(trigger);
  const tickets = topLevel
    ? await tx.tickets.list({ statuses: ['waiting'], author, reader, limit: MAX_TICKETS })
    : await tx.tickets.onThread(thread, reader, MAX_TICKETS);
  for (const ticket of tickets) {
    if (!ticket.report || !['answer', 'budget'].includes(reasonForWaiting(ticket) ?? '')) continue;
    if (!topLevel || (await tx.triggers.get(ticket.report)).chat === author || ticket.chat === author) return true;
  }
  return (await tx.drafts.waiting(author, topLevel ? undefined : thread)).length > 0;
}

/** How a message that replies to nothing stands to the requests that were put where it is written. */
async function readConversation(tx: Tx, trigger: Trigger, topLevel: boolean) {
  const { thread, author, channel, position } = trigger;
  const stream = { reader: readerOfAuthor(trigger), ...(topLevel ? { chat: author, channel } : { thread }) };
  const all = await tx.messages.withApprovals(stream, position, MESSAGES_READ);
  // Asking for the status, and getting it, does not change the subject.
  const isStatus = (index: number) => all[index]?.from === author && isAskingStatus(all[index].text);
  const recent = all.filter(
    ({ from }, index) => !isStatus(index) && !(from === AGENT && isStatus(index - 1) && !all[index]!.approval),
  );
  const unanswered = recent.slice(recent.findLastIndex(({ from }) => from === author) + 1);
  return {
    follows: recent.at(-1)?.approval,
    hasOtherQuestion:
      unanswered.some(({ approval, text }) => !approval && /[?？]/.test(text)) ||
      (await awaitsOtherAnswer(tx, trigger, topLevel)),
  };
}

async function tellExactWords(
  tx: Tx,
  trigger: Trigger,
  [first, ...others]: Approval[],
  once = trigger.id,
): Promise<void> {
  if (!first) return;
  const root = await tx.tickets.rootOf(await tx.tickets.get(first.ticket));
  const about =
    others.length === 0
      ? { approval: first.id, tickets: [root.id] }
      : { forModels: await tx.approvalRequests.forModels([first, ...others], trigger) };
  await tx.outbox.say(trigger, exactWords([first, ...others]), { key: `how:${once}`, ...about });
}

async function explainSending(tx: Tx, trigger: Trigger, topLevel: boolean): Promise<void> {
  const [draft] = await tx.drafts.waiting(trigger.author, topLevel ? undefined : trigger.thread);
  const words = {
    en: 'That sends nothing. To send the draft, say just `send`.',
    zh: '这句话不会发送任何邮件。要发送草稿，请只说 `发送`。',
  };
  if (draft) await tx.outbox.say(trigger, words, { key: `how:${draft.id}`, tickets: [draft.ticket] });
}

/** How a message reads, once it is known to be at least near a verdict. */
interface Reading {
  verdictOn(approval: Approval): Verdict | undefined;
  /** An approving review may settle the request, so the exact words would be in the way. */
  isReviewed: boolean;
  /** What becomes of the message after the exact words, if it surely answered a request. */
  afterExactWords: Outcome | undefined;
}

async function answerChosen(tx: Tx, trigger: Trigger, approval: Approval, reading: Reading, context: CommandContext) {
  const verdict = reading.verdictOn(approval);
  if (verdict) return giveVerdict(tx, trigger, approval, verdict, context);
  if (!isPending(approval)) return undefined;
  if (!reading.isReviewed) await tellExactWords(tx, trigger, [approval]);
  return reading.afterExactWords;
}

async function answerLatest(tx: Tx, trigger: Trigger, reading: Reading, context: CommandContext) {
  const { topLevel, replied } = context;
  const asked = await tx.approvals.askedIn(topLevel ? { chat: trigger.author } : { thread: trigger.thread });
  const pending = asked.filter((each) => isPending(each) && (replied?.tickets.includes(each.root) ?? true)).reverse();
  if (!pending[0]) return undefined;
  const verdict = reading.verdictOn(pending[0]);
  const { follows, hasOtherQuestion } = await readConversation(tx, trigger, topLevel);
  // Whoever replies to another message has not answered the request, even if that is the last thing said.
  const isAnswer = !replied && pending.some(({ id }) => id === follows);
  const isSure = isAnswer && !hasOtherQuestion;
  const sole = soleApproval(asked);
  if (verdict && isSure && sole) return giveVerdict(tx, trigger, sole, verdict, context);
  if ((isAnswer || verdict) && !reading.isReviewed)
    await tellExactWords(tx, trigger, pending, isAnswer ? undefined : pending[0].id);
  return isSure ? reading.afterExactWords : undefined;
}

/**
 * Whatever is near a verdict gets the exact words to say. If it has a condition or a reason, or may answer something
 * else, it then goes on as any message.
 */
export async function obeyPlainAnswer(
  tx: Tx,
  trigger: Trigger,
  { text, names, command }: Said,
  context: CommandContext,
): Promise<Outcome | undefined> {
  const { topLevel, replied, qualified } = context;
  if (!command && !readAnswer(text, names, { isMerge: true })) return undefined;
  // The merge's Job decides whether a review stands for the yes, since a review may be of another commit.
  const isReviewed = await tx.merges.maySettle(trigger);
  if (isReviewed && trigger.event === 'review') return undefined;
  const reading: Reading = {
    isReviewed,
    verdictOn(approval) {
      const answer = readAnswer(text, names, { isMerge: asksToMerge(approval) }) ?? 'near';
      return answer === 'near' || qualified ? undefined : answer === 'yes' ? 'once' : 'denied';
    },
    afterExactWords:
      !qualified && !isReviewed && saysNothingElse(text) ? { kind: 'answered', byCode: true } : undefined,
  };

  const named = command?.target?.startsWith('apr_') ? command.target : replied?.approval;
  const chosen = named ? await tx.approvals.find(named, readerOfAuthor(trigger)) : undefined;
  if (chosen) return answerChosen(tx, trigger, chosen, reading, context);
  if (readAnswer(text, names) === 'yes') await explainSending(tx, trigger, topLevel);
  return answerLatest(tx, trigger, reading, context);
}
