import type { Trigger } from '../../domain/triggers.js';
import type { Slice } from '../../store/database.js';

/**
 * Tells a report to everyone who has a stake in its Ticket: once each, where they first spoke. `wording` is the
 * Router's; without it the report goes out as written. The branch is never left out.
 */
export async function relay(
  tx: Slice<'tickets' | 'outbox'>,
  { id, text, report }: Trigger,
  wording?: string,
): Promise<void> {
  if (!report) throw new Error(`${id} is not a report.`);
  const { ticket, branch, answers } = report;
  const words = wording ?? text;
  const message = branch && !words.includes(branch) ? `${words}\n\nBranch: \`${branch}\`` : words;

  const subscriptions = await tx.tickets.subscriptions(ticket);
  const firstOfEach = subscriptions.filter(
    ({ person }, index) => subscriptions.findIndex((other) => other.person === person) === index,
  );
  for (const thread of answers ? [answers] : firstOfEach.map((subscription) => subscription.thread)) {
    await tx.outbox.say(thread, message, `relay:${id}:${thread}`);
  }
}

/** Whether people are owed this report whatever the Router's model makes of it. */
export async function isOwed(tx: Slice<'tickets'>, { report }: Trigger): Promise<boolean> {
  if (!report) return false;
  const { mandate, loop } = await tx.tickets.get(report.ticket);
  // Nobody asked for speculative work, until somebody writes to it.
  if (mandate.origin === 'speculative' && !loop.heard) return report.status === 'done' || report.status === 'question';
  return report.status !== 'progress' || report.notice === true;
}
