import type { Report } from '../../domain/tickets.js';
import type { Trigger } from '../../domain/triggers.js';
import type { Slice } from '../../store/database.js';
import { sayUnprompted } from './speculation.js';
import type { RouterTables } from './tables.js';

/** The pull request or the branch is never left out. */
function withPlace(words: string, { pull, branch, machine }: Omit<Report, 'text'>): string {
  if (pull) return words.includes(pull) ? words : `${words}\n\nPull request: ${pull}`;
  return branch && !words.includes(branch)
    ? `${words}\n\nBranch: \`${branch}\`${machine ? ` on ${machine}` : ''}`
    : words;
}

/** Everyone who has a stake in the Ticket, with the Thread in which they first spoke. */
async function stakes(tx: Slice<RouterTables>, id: string, asked: Trigger): Promise<Map<string, string>> {
  const threadOf = new Map<string, string>();
  const [, ...others] = await tx.subscriptions.of(id);
  for (const { person, thread } of [{ thread: asked.thread, person: asked.author }, ...others]) {
    if (person && !threadOf.has(person)) threadOf.set(person, thread);
  }
  return threadOf;
}

/**
 * Tells a report to those who should hear it, once in each Thread. `wording` is the Router's; without it the report goes
 * out as written. Returns what came of it.
 */
export async function relay(tx: Slice<RouterTables>, trigger: Trigger, wording?: string): Promise<string> {
  const { id, text, report } = trigger;
  if (!report) throw new Error(`${id} is not a report.`);
  const { to = [], only, once } = report;
  const message = withPlace(wording ?? text, report);

  const { id: ticket, mandate, speculative, adoptedBy } = await tx.tickets.get(report.ticket);
  if (speculative && mandate.policy)
    return sayUnprompted(tx, await tx.settings.current(), trigger, mandate.policy, message);

  const question = report.status === 'question' ? id : undefined;
  const say = (where: Trigger | string, key = `relay:${id}:${typeof where === 'string' ? where : where.thread}`) =>
    tx.outbox.say(where, message, { key, question });
  for (const request of to.toReversed()) await say(await tx.triggers.get(request));

  // An adopted Ticket answers where it was asked for, even if the same person was overheard elsewhere first.
  const asked = await tx.triggers.get(adoptedBy ?? mandate.trigger);
  for (const [person, thread] of only ? [] : await stakes(tx, ticket, asked)) {
    await say(thread === asked.thread ? asked : thread, once && `${once}:${person}`);
  }
  return wording ? 'replied' : 'relayed as written';
}

/** Whether people are owed this report whatever the Router's model makes of it. */
export function isOwed({ report }: Trigger): boolean {
  return report !== null && (report.status !== 'progress' || report.notice === true);
}
