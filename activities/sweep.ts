import type { Channel } from '../channels/channel.js';
import { EVERYTHING } from '../domain/people/reader.js';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import { hasEnded, OPEN_STATUSES } from '../domain/tickets/phase.js';
import { MAX_SPECULATIVE } from '../domain/tickets/tickets.js';
import { deliveryOf, LANES, type Wakeup } from '../domain/workflows.js';
import type { Database } from '../store/database.js';
import { overdueTimers, TIMER_WORKFLOWS } from './timers.js';

/** The sweep leaves alone work that is younger than this, because it is most likely being signalled or handled. */
const OLD_MS = 5000;

type SweepTables =
  | 'deliveries'
  | 'tickets'
  | 'lifecycle'
  | 'calls'
  | 'asks'
  | 'outbox'
  | 'routines'
  | 'budgetWaits'
  | 'usage'
  | 'settings'
  | 'fleet'
  | 'approvals'
  | 'previews'
  | 'outages'
  | 'spaceDeletions'
  | 'sources';

/**
 * Brings the space in step with settings that may have been saved from another, and stops the speculative Tickets whose
 * policy has been switched off.
 */
function followSettings(db: Database<SweepTables>): Promise<void> {
  return db.transaction(async (tx) => {
    const { policies } = await tx.settings.current();
    await tx.settings.takeUp();
    for (const ticket of await tx.tickets.list({
      statuses: OPEN_STATUSES,
      speculative: true,
      reader: EVERYTHING,
      limit: MAX_SPECULATIVE,
    })) {
      if (!policies.some(({ name, mode }) => name === ticket.mandate.policy && mode === 'auto'))
        await tx.lifecycle.stop(ticket);
    }
  });
}

export async function sweep(
  db: Database<SweepTables>,
  channels: Channel[],
  wake: (wakeup: Wakeup) => void,
  afterRestart: boolean,
): Promise<void> {
  const { deliveries, tickets, calls, outbox } = db.read;
  const ageMs = afterRestart ? 0 : OLD_MS;
  const reason = afterRestart ? 'restart' : 'sweep';
  const due = new Set<string>();

  for (const { id, ticket, unsent } of await calls.unattended(ageMs)) {
    if (unsent) wake({ workflow: 'serverCall', key: id, reason });
    else due.add(ticket);
  }
  for (const key of await db.read.asks.unattended(ageMs)) wake({ workflow: 'peerCall', key, reason });
  for (const key of await db.read.routines.unsynced()) wake({ workflow: 'routine', key, reason });
  for (const { name } of await db.read.fleet.onDemand()) wake({ workflow: 'machine', key: name, reason });
  const settings = await db.read.settings.current();
  const listened = afterRestart ? channels.flatMap(({ listening }) => listening?.sources(settings) ?? []) : [];
  for (const key of [...listened, ...(await db.read.sources.waiting(ageMs))]) wake({ workflow: 'listen', key, reason });
  await db.read.fleet.wakeAffected();
  await db.read.outages.endWaits();
  if (db.space === FIRST_SPACE) await db.read.spaceDeletions.wakeUnfinished();
  const timers = afterRestart ? TIMER_WORKFLOWS : await overdueTimers(db, OLD_MS);
  for (const workflow of timers) wake({ workflow, reason });
  if (afterRestart) await followSettings(db);

  for (const { recipient, context } of await deliveries.recipientsWaiting(ageMs)) {
    const workflow = LANES.get(recipient);
    if (workflow) {
      wake({ workflow, key: context, reason });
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
  if (afterRestart) for (const id of await tickets.working()) due.add(id);
  for (const key of due) wake({ workflow: 'ticket', key, reason });
  for (const each of await outbox.threadsWaiting(ageMs)) wake({ workflow: deliveryOf(each), key: each.thread, reason });
  for (const key of await db.read.lifecycle.contextsToTellOfSlots()) wake({ workflow: 'router', key, reason: 'slots' });
  if ((await tickets.list({ statuses: ['queued'], reader: EVERYTHING, limit: 1 })).length > 0)
    wake({ workflow: 'router', reason: 'slots' });
}
