import { condition, continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import { TEAM } from '../domain/messages/contexts.js';
import { roundSummary } from '../domain/summaries.js';
import { type SlotChanges, type Slots, SLOTS_QUERY, STATE_QUERY } from '../domain/workflows.js';
import { Causes } from './causes.js';
import { launch } from './launch.js';
import { AWAITS_MODEL, historyIsLong, isNews, pauseMs, server, wakeSignal } from './shared.js';

const slotsQuery = defineQuery<string[]>(SLOTS_QUERY);
const stateQuery = defineQuery<RouterState>(STATE_QUERY);

/** A decision is usually followed by a grant, which should find the workflow still running. */
const LINGER = '10s';

interface RouterState {
  doing: 'deciding' | 'pausing' | 'idle';
  /** The number of rounds in a row that the model or the budget has held up. */
  pauses: number;
  /** The context's Tickets that hold a Worker slot. */
  slots: string[];
}

/** Waiting Triggers are in the store, so one run hands only these fields to the next. */
interface RouterCarryOver {
  context?: string;
  slots?: Slots;
  /** The last change of slots that `slots` includes. */
  position?: number;
  pauses?: number;
}

/** Histories of format 8 have every holder in place of the changes. */
const areChanges = (result: SlotChanges | Slots): result is SlotChanges => 'position' in result;

function withChanges(slots: Slots, { granted, released }: SlotChanges): Slots {
  return { ...Object.fromEntries(Object.entries(slots).filter(([id]) => !released.includes(id))), ...granted };
}

/**
 * One context's coordinator. Rounds and slots run side by side, so a slow model never delays a grant. The team's Router
 * is resident. Any other ends when it has nothing to do, and the next signal starts it with its context's key.
 */
export async function router(start: string | RouterCarryOver = {}): Promise<void> {
  const carried = typeof start === 'string' ? { context: start } : start;
  const { context = TEAM } = carried;
  let { slots = {}, position = 0, pauses = 0 } = carried;
  // A round and a grant are due after a run that has continued as new, which covers whatever arrived while it closed.
  let roundDue = typeof start !== 'string';
  let slotsDue = roundDue;
  let news = false;
  let granting = false;
  let ending: 'idle' | 'long history' | undefined;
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
      await condition(() => roundDue || historyIsLong() || ending !== undefined);
      if (historyIsLong() || ending) break;
      roundDue = news = false;
      doing = 'deciding';
      const result = await server.route.executeWithOptions({ summary: roundSummary(causes.take()) }, [context]);
      doing = result.next === 'pause' ? 'pausing' : 'idle';
      roundDue ||= result.next !== 'wait';
      if (result.next === 'pause') await condition(() => news, pauseMs(result, pauses++), AWAITS_MODEL);
      else pauses = 0;
    }
    ending ??= 'long history';
  }

  async function runSlots(): Promise<void> {
    for (;;) {
      await condition(() => slotsDue || ending !== undefined);
      if (ending) break;
      slotsDue = false;
      granting = true;
      const result: SlotChanges | Slots = await server.grantSlots(context, position);
      const holders = areChanges(result) ? withChanges(position > 0 ? slots : {}, result) : result;
      position = areChanges(result) ? result.position : 0;
      const granted = Object.keys(holders).filter((id) => holders[id] !== slots[id]);
      await Promise.all(
        granted.map(async (id) => {
          if (await launch(id)) return;
          // The next grant then lists every holder, and this one is tried again.
          delete holders[id];
          position = 0;
        }),
      );
      slots = holders;
      granting = false;
    }
  }

  async function endWhenIdle(): Promise<void> {
    const isIdle = () => doing === 'idle' && !roundDue && !slotsDue && !granting && Object.keys(slots).length === 0;
    while (context !== TEAM && !ending) {
      await condition(() => isIdle() || ending !== undefined);
      await condition(() => !isIdle() || ending !== undefined, LINGER, { summary: 'End unless more comes' });
      if (isIdle()) ending = 'idle';
    }
  }

  await Promise.all([runRounds(), runSlots(), endWhenIdle()]);
  if (ending !== 'idle') await continueAsNew<typeof router>({ context, slots, position, pauses });
}
