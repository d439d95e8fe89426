import { hasEnded } from '../domain/tickets.js';
import { CANDIDATES, ROUTER } from '../domain/triggers.js';
import type { Wakeup } from '../domain/workflows.js';
import type { Database } from '../store/database.js';

/** Younger work is most likely being signalled or handled right now. */
const OLD_MS = 5000;
const MAX_TICKETS = 1000;

type SweepTables = 'deliveries' | 'tickets' | 'lifecycle' | 'calls' | 'outbox';

export async function sweep(
  db: Database<SweepTables>,
  wake: (wakeup: Wakeup) => void,
  afterRestart: boolean,
): Promise<void> {
  const { deliveries, tickets, calls, outbox } = db.read;
  const ageMs = afterRestart ? 0 : OLD_MS;
  const reason = afterRestart ? 'restart' : 'sweep';
  const due = new Set(await calls.ticketsUnattended(ageMs));

  for (const recipient of await deliveries.recipientsWaiting(ageMs)) {
    if (recipient === ROUTER || recipient === CANDIDATES) {
      wake({ workflow: recipient, reason });
      continue;
    }
    const { status } = await tickets.get(recipient);
    if (status === 'working') due.add(recipient);
    if (!hasEnded(status)) continue;
    await db.transaction(async (tx) => {
      if (hasEnded((await tx.tickets.get(recipient)).status)) await tx.lifecycle.returnUnread(recipient);
    });
  }

  // A restart may have mended what Tickets were pausing for, such as a wrong key.
  if (afterRestart) for (const { id } of await tickets.list({ statuses: ['working'], limit: MAX_TICKETS })) due.add(id);
  for (const key of due) wake({ workflow: 'ticket', key, reason });
  for (const key of await outbox.threadsWaiting(ageMs)) wake({ workflow: 'delivery', key, reason });
  if ((await tickets.list({ statuses: ['queued'], limit: 1 })).length > 0)
    wake({ workflow: 'router', reason: 'slots' });
}
