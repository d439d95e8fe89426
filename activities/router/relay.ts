import type { Trigger } from '../../domain/triggers.js';
import type { Slice } from '../../store/database.js';
import { sayUnprompted } from './speculation.js';
import type { RouterTables } from './tables.js';

/**
 * Tells a report to everyone who has a stake in its Ticket: once each, where they first spoke. `wording` is the
 * Router's; without it the report goes out as written. The branch is never left out. Returns what came of it.
 */
export async function relay(tx: Slice<RouterTables>, trigger: Trigger, wording?: string): Promise<string> {
  const { id, text, report } = trigger;
  if (!report) throw new Error(`${id} is not a report.`);
  const { branch, machine, answers, once } = report;
  const words = wording ?? text;
  const message =
    branch && !words.includes(branch) ? `${words}\n\nBranch: \`${branch}\`${machine ? ` on ${machine}` : ''}` : words;

  const { id: ticket, mandate, speculative, adoptedBy } = await tx.tickets.get(report.ticket);
  if (speculative && mandate.policy) {
    return sayUnprompted(tx, await tx.settings.current(), trigger, mandate.policy, message);
  }

  const threadOf = new Map<string, string>();
  // An adopted Ticket answers where it was asked for, even if the same person was overheard elsewhere first.
  const adoption = adoptedBy === null ? undefined : await tx.triggers.get(adoptedBy);
  const [own, ...others] = await tx.subscriptions.of(ticket);
  for (const each of [adoption ? { thread: adoption.thread, person: adoption.author } : own, ...others]) {
    if (each?.person && !threadOf.has(each.person)) threadOf.set(each.person, each.thread);
  }
  if (answers) await tx.outbox.say(answers, message, { key: `relay:${id}:${answers}` });
  for (const [person, thread] of answers ? [] : threadOf) {
    await tx.outbox.say(thread, message, { key: once ? `${once}:${person}` : `relay:${id}:${thread}` });
  }
  return wording ? 'replied' : 'relayed as written';
}

/** Whether people are owed this report whatever the Router's model makes of it. */
export function isOwed({ report }: Trigger): boolean {
  return report !== null && (report.status !== 'progress' || report.notice === true);
}
