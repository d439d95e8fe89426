import { condition, continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import { roundSummary } from '../domain/summaries.js';
import { SLOTS_QUERY, type Slots, STATE_QUERY } from '../domain/workflows.js';
import { Causes } from './causes.js';
import { launch } from './launch.js';
import { AWAITS_MODEL, historyIsLong, isNews, pauseMs, server, wakeSignal } from './shared.js';

const slotsQuery = defineQuery<string[]>(SLOTS_QUERY);
const stateQuery = defineQuery<RouterState>(STATE_QUERY);

interface RouterState {
  doing: 'deciding' | 'pausing' | 'idle';
  /** The number of rounds in a row that the model or the budget has held up. */
  pauses: number;
  /** The Tickets that hold a Worker slot. */
  slots: string[];
}

/** Waiting Triggers are in the store, so one run hands only these fields to the next. */
interface RouterCarryOver {
  slots: Slots;
  pauses: number;
}

/** The one resident coordinator. Rounds and slots run side by side, so a slow model never delays a grant. */
export async function router({ slots, pauses }: RouterCarryOver = { slots: {}, pauses: 0 }): Promise<void> {
  // A round and a grant are due at first, which covers whatever arrived while the last run was closing.
  let roundDue = true;
  let slotsDue = true;
  let news = false;
  let closing = false;
  let doing: RouterState['doing'] = 'idle';
  const causes = new Causes();

  setHandler(slotsQuery, () => Object.keys(slots));
  setHandler(stateQuery, () => ({ doing, pauses, slots: Object.keys(slots) }));
  setHandler(wakeSignal, (wake) => {
    causes.add(...wake.reasons.filter((reason) => reason !== 'slots'));
    slotsDue ||= wake.reasons.includes('slots');
    roundDue ||= wake.reasons.some((reason) => reason !== 'slots');
    news ||= isNews(wake);
  });

  async function runRounds(): Promise<void> {
    for (;;) {
      await condition(() => roundDue || historyIsLong());
      if (historyIsLong()) break;
      roundDue = news = false;
      doing = 'deciding';
      const result = await server.route.executeWithOptions({ summary: roundSummary(causes.take()) }, []);
      doing = result.next === 'pause' ? 'pausing' : 'idle';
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
