import { condition, continueAsNew, setHandler } from '@temporalio/workflow';
import { historyIsLong, server, wakeSignal } from './shared.js';

const INTERVAL = '10s';

/** Makes up for signals that were lost between a commit and Temporal. A process that starts asks for a sweep at once. */
export async function sweep(): Promise<void> {
  let restarted = false;
  setHandler(wakeSignal, () => {
    restarted = true;
  });
  while (restarted || !historyIsLong()) {
    const afterRestart = await condition(() => restarted, INTERVAL, { summary: 'Wait until the next sweep' });
    restarted = false;
    await server.sweep(afterRestart);
  }
  await continueAsNew<typeof sweep>();
}
