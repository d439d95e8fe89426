import {
  condition,
  continueAsNew,
  defineQuery,
  getExternalWorkflowHandle,
  log,
  setHandler,
  startChild,
} from '@temporalio/workflow';
import { type Slots, SLOTS_QUERY, workflowId } from '../domain/workflows.js';
import { historyIsLong, isNews, pauseMs, server, wakeSignal } from './shared.js';
import type { ticket } from './ticket.js';

const slotsQuery = defineQuery<string[]>(SLOTS_QUERY);

/** Waiting Triggers are in the store, so this is all that one run hands to the next. */
interface Carried {
  slots: Slots;
  pauses: number;
}

/** The one resident coordinator. Rounds and slots run side by side, so a slow model never delays a grant. */
export async function router({ slots, pauses }: Carried = { slots: {}, pauses: 0 }): Promise<void> {
  // Both are due at first, which covers whatever arrived while the last run was closing.
  let roundDue = true;
  let slotsDue = true;
  let news = false;
  let closing = false;

  setHandler(slotsQuery, () => Object.keys(slots));
  setHandler(wakeSignal, (wake) => {
    slotsDue ||= wake.reasons.includes('slots');
    roundDue ||= wake.reasons.some((reason) => reason !== 'slots');
    news ||= isNews(wake);
  });

  async function runRounds(): Promise<void> {
    for (;;) {
      await condition(() => roundDue || historyIsLong());
      if (historyIsLong()) break;
      roundDue = news = false;
      const result = await server.route();
      roundDue ||= result.next !== 'wait';
      if (result.next === 'pause') await condition(() => news, pauseMs(result, pauses++));
      else pauses = 0;
    }
    closing = true;
  }

  async function runSlots(): Promise<void> {
    for (;;) {
      await condition(() => slotsDue || closing);
      if (closing) break;
      slotsDue = false;
      const holders = await server.grantSlots();
      const granted = Object.keys(holders).filter((id) => holders[id] !== slots[id]);
      await Promise.all(granted.map(async (id) => (await launch(id)) || delete holders[id]));
      slots = holders;
    }
  }

  await Promise.all([runRounds(), runSlots()]);
  await continueAsNew<typeof router>({ slots, pauses });
}

/** Starts the Ticket's workflow, or wakes it if it is there. It may be ending just now, hence the loop. */
async function launch(id: string): Promise<boolean> {
  const child = workflowId('ticket', id);
  for (let tries = 0; tries < 3; tries++) {
    try {
      await startChild<typeof ticket>('ticket', { workflowId: child, args: [id], parentClosePolicy: 'ABANDON' });
      return true;
    } catch (notStarted) {
      try {
        await getExternalWorkflowHandle(child).signal(wakeSignal, { reasons: ['slots'], ids: [] });
        return true;
      } catch (notSignalled) {
        log.warn('Could neither start nor wake a Ticket', { ticket: id, notStarted, notSignalled });
      }
    }
  }
  return false;
}
