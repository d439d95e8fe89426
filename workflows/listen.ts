import { condition, continueAsNew, setHandler } from '@temporalio/workflow';
import { historyIsLong, server, wakeSignal } from './shared.js';

/** Takes in one source's arrivals, and polls it. A source that is down holds up no other. */
export async function listen(source: string): Promise<void> {
  let woken = true;
  setHandler(wakeSignal, () => {
    woken = true;
  });

  for (let waitMs: number | null = null; woken || waitMs !== null;) {
    if (historyIsLong()) await continueAsNew<typeof listen>(source);
    woken = false;
    waitMs = await server.listen(source);
    if (waitMs !== null) await condition(() => woken, waitMs, { summary: 'Wait until the next poll' });
  }
}
