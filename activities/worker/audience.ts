/** Who hears a report that ends a turn. Once there is a pull request, less is said in chat, since its page tells it. */
import { awaitsReview, whereIs } from '../../domain/forge/forge.js';
import type { Pull } from '../../domain/forge/pulls.js';
import type { Report } from '../../domain/tickets/reports.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';
import type { WorkerTables } from './state.js';

type Tx = Slice<WorkerTables>;

/** Leaves out the chat requests of the person whom the forge has asked for a review, since that tells them enough. */
async function withoutReviewer(tx: Tx, owed: string[], { reviewer }: Pull): Promise<string[]> {
  const rest: string[] = [];
  for (const id of owed) {
    const { author, thread } = await tx.triggers.get(id);
    if (author !== reviewer || whereIs(await tx.threads.get(thread))) rest.push(id);
  }
  return rest;
}

export async function fileReport(tx: Tx, ticket: Ticket, given: Report, isUnpushed: boolean): Promise<void> {
  const { id, loop, pull, mandate } = ticket;
  const { owed } = loop.requests;
  const report = { ...given, pull: pull?.open ? pull.url : undefined };
  const isFirst = owed.includes(mandate.trigger);
  if (report.status !== 'question')
    await tx.tickets.update(id, { loop: { ...loop, requests: { ...loop.requests, owed: [] } } });

  // Without a pull request, each person hears once, where they first spoke.
  if (!pull) return tx.lifecycle.report(ticket, report);
  if (report.status !== 'done' || !awaitsReview(ticket) || isUnpushed) {
    return tx.lifecycle.report(ticket, {
      ...report,
      to: owed,
      only: report.status === 'question' && !isFirst && owed.length > 0,
    });
  }
  const to = isFirst ? await withoutReviewer(tx, owed, pull) : owed;
  const untold = to.length < owed.length ? report.text : pull.untold;
  await tx.tickets.update(id, { pull: { ...pull, untold } });
  await tx.lifecycle.report(ticket, { ...report, to, only: true });
}
