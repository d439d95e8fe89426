import { setTimeout as sleep } from 'node:timers/promises';
import { signalProcess } from '../../runtime/marked-processes.js';
import type { Kill } from './plan.js';
import type { Stage } from './stage.js';
import type { Topology } from './topology.js';

const CUE_PATIENCE_MS = 30_000;

/** `kill -9` at the cue. It counts only if the part was there to be killed and somebody was waiting for a reply. */
export async function strike(
  { part, cue, leadMs, delayMs, which }: Kill,
  topology: Pick<Topology, 'instances'>,
  stage: Stage,
): Promise<string> {
  await sleep(leadMs);
  // Looking processes up takes longer than the moment lasts, so that comes first.
  let instances: number[][] = [];
  if (!(await stage.until(() => (instances = topology.instances(part)).length > 0))) return `found no ${part} to kill`;
  const chosen = new Set(which.map((n) => instances[n % instances.length]!));

  function kill(when: string): string {
    const hit = [...chosen].filter((pids) => pids.map((pid) => signalProcess(pid, 'SIGKILL'))[0]).length;
    const waiting = stage.underWay.size;
    if (hit > 0 && waiting > 0) stage.land(`kill -9 ${part}`);
    return `killed ${hit} × ${part} ${when}, with ${waiting} stories under way`;
  }

  return new Promise((resolve) => {
    const now = (when: string) => {
      clearInterval(timer);
      stage.cues.off(cue, onCue);
      resolve(kill(when));
    };
    const onCue = () => {
      if (stage.underWay.size === 0) return void stage.cues.once(cue, onCue);
      clearInterval(timer);
      // With no delay it is in the same tick, before Slack's answer or the model's has left.
      if (delayMs === 0) now(`at "${cue}"`);
      else void sleep(delayMs).then(() => now(`${delayMs} ms after "${cue}"`));
    };
    // The wave's stories may hold no such moment. Then the last of them must not get away.
    const began = Date.now();
    const timer = setInterval(() => {
      const waitedMs = Date.now() - began;
      if (waitedMs > CUE_PATIENCE_MS || (waitedMs > 4000 && stage.underWay.size <= 1)) now('with no cue');
    }, 250);
    stage.cues.once(cue, onCue);
  });
}
