import { setHandler } from '@temporalio/workflow';
import { server, wakeSignal } from './shared.js';

/** Starts or tears down one machine on demand. One workflow does both, so that they never overlap. */
export async function machine(name: string): Promise<void> {
  let due = true;
  setHandler(wakeSignal, () => {
    due = true;
  });
  while (due) {
    due = false;
    await server.tendMachine(name);
  }
}
