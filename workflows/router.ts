import { condition, continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import { SLOTS_QUERY, type Slots } from '../domain/workflows.js';
import { launch } from './launch.js';
import { AWAITS_MODEL, historyIsLong, isNews, pauseMs, server, wakeSignal } from './shared.js';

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
      if (result.next === 'pause') await condition(() => news, pauseMs(result, pauses++), AWAITS_MODEL);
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
