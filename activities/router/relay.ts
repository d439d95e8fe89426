import { withoutCaveats } from '../../domain/forge/branch-facts.js';
import { traitsOf } from '../../domain/messages/channels.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import type { Report } from '../../domain/tickets/reports.js';
import { isGuestTicket, type Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';
import { sayUnprompted } from './speculation.js';
import type { RouterTables } from './tables.js';

/** Adds the caveats, and the pull request or branch, to a wording of a report that leaves them out. */
function withCaveatsAndLocation(
  wording: string,
  { pull, branch, machine, caveats = [] }: Omit<Report, 'text'>,
): string {
  const words = [wording, ...caveats.filter((caveat) => !wording.includes(caveat))].join('\n\n');
  // A caveat may name the branch in passing, or a submodule's branch of the same name.
  const own = withoutCaveats(wording, { caveats });
  if (pull) return own.includes(pull) ? words : `${words}\n\nPull request: ${pull}`;
  return branch && !own.includes(branch)
    ? `${words}\n\nBranch: \`${branch}\`${machine ? ` on ${machine}` : ''}`
    : words;
}

/** Everyone who has a stake in the Ticket, with the Thread in which they first spoke. */
async function stakeholders(tx: Slice<RouterTables>, id: string, asked: Trigger): Promise<Map<string, string>> {
  const threadOf = new Map<string, string>();
  const [, ...others] = await tx.subscriptions.of(id);
  for (const { person, thread } of [{ thread: asked.thread, person: asked.author }, ...others]) {
    if (person && !threadOf.has(person)) threadOf.set(person, thread);
  }
  return threadOf;
}

/** What was found in a person's mail or calendar is told to them alone, in a new Thread of their chat. */
async function relayUnasked(
  tx: Slice<RouterTables>,
  trigger: Trigger,
  ticket: Ticket,
  policy: string,
  text: string,
): Promise<Outcome> {
  const settings = await tx.settings.current();
  const { recipient } = ticket.mandate;
  if (!recipient) return sayUnprompted(tx, settings, trigger, policy, text);
  let thread: string | undefined;
  const outcome = await sayUnprompted(
    tx,
    settings,
    trigger,
    policy,
    text,
    async () => (thread = (await tx.threads.openWith(recipient, settings)).id),
  );
  if (!thread) return outcome;
  await tx.subscriptions.add(ticket.id, thread, recipient);
  await tx.drafts.show(ticket, thread);
  return outcome;
}

/**
 * Sends a report to those who should hear it, once in each Thread. `wording` is the Router's; without it the report
 * goes out as written. Returns the outcome.
 */
export async function relay(tx: Slice<RouterTables>, trigger: Trigger, wording?: string): Promise<Outcome> {
  const { id, text, report } = trigger;
  if (!report) throw new Error(`${id} is not a report.`);
  const { to = [], only, once } = report;
  const ticket = await tx.tickets.get(report.ticket);
  const { mandate, speculative, adoptedBy } = ticket;
  if (speculative && mandate.policy)
    return relayUnasked(tx, trigger, ticket, mandate.policy, withCaveatsAndLocation(wording ?? text, report));

  const question = report.status === 'question' ? id : undefined;
  async function say(where: Trigger | string, key?: string): Promise<void> {
    const thread = await tx.threads.get(typeof where === 'string' ? where : where.thread);
    // A wording that was shortened for a chat says too little on other channels, which get the report itself.
    const isWorded = traitsOf(thread.channel).chat ?? !traitsOf(trigger.channel).chat;
    const words = (isWorded && wording) || text;
    await tx.outbox.say(
      where,
      withCaveatsAndLocation(
        words,
        thread.id === ticket.pull?.thread ? { ...report!, pull: undefined, branch: undefined } : report!,
      ),
      {
        key: key ?? `relay:${id}:${thread.id}`,
        question,
        forGuest: isGuestTicket(ticket),
      },
    );
  }
  for (const request of to.toReversed()) await say(await tx.triggers.get(request));

  // An adopted Ticket answers where it was asked for, even if the same person was overheard elsewhere first.
  const asked = await tx.triggers.get(adoptedBy ?? mandate.trigger);
  for (const [person, thread] of only ? [] : await stakeholders(tx, ticket.id, asked)) {
    await say(thread === asked.thread ? asked : thread, once && `${once}:${person}`);
  }
  await tx.drafts.show(ticket, asked.thread);
  return { kind: wording ? 'replied' : 'relayed' };
}

/** Whether people are owed this report whatever the Router's model makes of it. */
export function isOwed({ report }: Trigger): boolean {
  return report !== null && (report.status !== 'progress' || report.notice === true);
}
