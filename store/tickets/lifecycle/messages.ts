/** How messages reach a Ticket, and how they go back to the Router. */
import { speaksOfMerging } from '../../../domain/forge/merge-words.js';
import type { Trigger } from '../../../domain/messages/triggers.js';
import { WAITS_FOR_BUDGET } from '../../../domain/models/budget-texts.js';
import { mayFlow } from '../../../domain/people/access.js';
import { hasAuthority, nameOf } from '../../../domain/people/people.js';
import { pullsOf, type Ticket } from '../../../domain/tickets/tickets.js';
import { reconsiderMerges } from '../../forge/pending-merges.js';
import { attachmentsTable } from '../../messages/attachments.js';
import { deliveriesTable } from '../../messages/deliveries.js';
import { outboxTable } from '../../messages/outbox.js';
import { triggersTable } from '../../messages/triggers.js';
import { settingsTable } from '../../settings/settings.js';
import type { Session } from '../../sql.js';
import { inboxTable, type Passing } from '../inbox.js';
import { subscriptionsTable } from '../subscriptions.js';
import { ticketsTable } from '../tickets.js';
import { apply } from './apply.js';
import { askForSlot } from './slot-wakes.js';

async function adopt(session: Session, { id }: Ticket, request: Trigger): Promise<void> {
  await session.sql`
    UPDATE tickets SET speculative = false, adopted_by = ${request.id}, author = ${request.author} WHERE id = ${id}`;
  await triggersTable(session).record(request.id, { kind: 'adopted', ticket: id });
  await askForSlot(session, id);
  session.wake({ workflow: 'ticket', key: id, reason: 'status' });
}

/** Wakes the Worker to read its inbox or, if it may not work now, tells whoever asked why not. */
async function wakeWorker(session: Session, { id, phase }: Ticket, trigger: Trigger): Promise<void> {
  if (phase.status === 'working')
    return session.wake({ workflow: 'ticket', key: id, reason: 'message', id: trigger.id });
  const request = trigger.kind === 'request';
  await apply(session, id, { type: 'message', request });
  if (!request) return;

  const { phase: now } = await ticketsTable(session).get(id);
  if (now.status !== 'waiting') return;
  const by = now.for === 'resume' && nameOf(await settingsTable(session).current(), now.by);
  const words = by
    ? {
        en: `Saved. ${by} has paused this work; say \`continue ${id}\` to resume it.`,
        zh: `已保存。${by} 暂停了这项工作；说 \`continue ${id}\` 即可恢复。`,
      }
    : WAITS_FOR_BUDGET;
  await outboxTable(session).say(trigger, words, { key: `held:${trigger.id}`, tickets: [id] });
}

/**
 * Puts a message in the Ticket's inbox and subscribes to its Thread. A waiting or finished Ticket is queued again,
 * and a request adopts a speculative one.
 */
export async function pass(session: Session, ticket: Ticket, trigger: Trigger, how: Passing): Promise<void> {
  const { id, speculative } = ticket;
  const asks = trigger.kind === 'request';
  await subscriptionsTable(session).add(id, trigger.thread, asks ? trigger.author : null);
  await inboxTable(session).add(trigger.id, id, how);
  await attachmentsTable(session).bring(ticket, trigger);
  await deliveriesTable(session).add(id, trigger.id);
  // A member's message resets the count of the Ticket's CI repairs.
  if (hasAuthority(trigger.role))
    for (const pull of pullsOf(ticket)) await ticketsTable(session).setPull(id, { ...pull, failed: [] });
  if (asks && speaksOfMerging(trigger.text)) await reconsiderMerges(session);
  if (asks && speculative) await adopt(session, ticket, trigger);
  await wakeWorker(session, ticket, trigger);
}

/** A message returns to the Router once no Ticket holds it. */
async function releaseMessage(session: Session, ticket: string, id: string, handedBack?: string): Promise<void> {
  const inbox = inboxTable(session);
  const triggers = triggersTable(session);
  await inbox.release(id, ticket, handedBack === undefined ? 'unread' : 'handed back');
  await attachmentsTable(session).release(ticket, id);
  const held = [...(await inbox.of(id)).values()].includes('held');
  if (!held) await deliveriesTable(session).toRouter(await triggers.get(id));
  await triggers.record(id, { kind: 'released', ticket, handedBack, toRouter: !held });
}

/** Empties the inbox of a Ticket that has ended. */
export async function returnUnread(session: Session, ticket: string): Promise<void> {
  const triggers = triggersTable(session);
  const unread = await session.sql<{ trigger: string }>`
    DELETE FROM deliveries WHERE recipient = ${ticket} RETURNING trigger`;

  for (const { trigger } of unread) {
    // What passes between a Worker and its subagents is of no concern to the Router.
    const { report } = await triggers.get(trigger);
    await (report
      ? triggers.record(trigger, { kind: 'released', ticket, toRouter: false })
      : releaseMessage(session, ticket, trigger));
  }
}

/** Returns a message that was not meant for this Ticket. If that message adopted the Ticket, the adoption is undone. */
export async function handBack(session: Session, ticket: Ticket, trigger: string, why: string): Promise<void> {
  const { id } = ticket;
  await session.sql`
    UPDATE tickets SET speculative = true, adopted_by = NULL, author = mandate ->> 'author'
    WHERE id = ${id} AND adopted_by = ${trigger}`;
  const mayTellWhy = mayFlow(ticket, await triggersTable(session).get(trigger));
  await releaseMessage(session, id, trigger, mayTellWhy ? why : 'its reason is private');
}
