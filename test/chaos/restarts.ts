import { setTimeout as sleep } from 'node:timers/promises';
import type { Process } from '../support/processes.js';

const RESTART_MS = 500;

/** Starts a process again whenever it ends, as Compose or systemd would. */
export function keepRunning(launch: () => Process) {
  let current = launch();
  let stopping = false;
  let log = '';
  const running = (async () => {
    for (;;) {
      const code = await current.exited;
      log += `${current.output}--- ended at ${new Date().toISOString()} with ${code ?? current.child.signalCode}\n`;
      if (!stopping) await sleep(RESTART_MS);
      if (stopping) return;
      current = launch();
    }
  })();
  return {
    pids: () => (current.child.exitCode === null && !current.child.signalCode ? [current.child.pid!] : []),
    /** Returns all that it has printed. */
    async stop(): Promise<string> {
      stopping = true;
      await Promise.all([current.stop(), running]);
      return log;
    },
  };
}
