import type { Question } from './ask-start.js';
import { log, withoutSecrets } from './log.js';

/** One long-running process: the API, a Temporal worker, the Watchdog, a daemon or the embedded database. */
export interface Part {
  /** Resolves if the part has nothing more to do, and rejects if it breaks down. */
  finished?: Promise<void>;
  /** For the person who started it by hand. */
  summary?: string;
  stop(): Promise<void>;
}

/** What a part tells `start` over their IPC channel. */
export type PartMessage =
  { ready: true } | { refusal: string } | { notice: string } | { question: Question } | { restart: string };

/** Shows a notice to the person at the terminal of `start`, as well as in the part's log. */
export function tellOperator(text: string): void {
  const notice = withoutSecrets(text);
  if (process.stderr.isTTY) console.error(notice);
  else log.warn(notice);
  if (process.connected) process.send?.({ notice } satisfies PartMessage);
}

/** Has `start` kill one of its parts, and so restart it. False if no `start` runs this process. */
export function askToRestart(part: string): boolean {
  if (process.connected) process.send?.({ restart: part } satisfies PartMessage);
  return process.connected === true;
}

/** Every part survives `kill -9`, so the process exits after this long even if the part has not finished stopping. */
const STOP_TIMEOUT_MS = 3000;

/** Runs a part as this process's whole life: until a signal, or until the `start` that forked it is gone. */
export async function runPart(start: () => Promise<Part>): Promise<void> {
  let part: Part | undefined = undefined;
  let stopping = false;
  const stop = () => {
    if (stopping) return;
    stopping = true;
    setTimeout(() => process.exit(), STOP_TIMEOUT_MS);
    void Promise.resolve(part?.stop()).then(() => process.exit());
  };
  for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, stop);
  if (process.send && !process.connected) stop();

  part = await start();
  if (part.summary) console.log(part.summary);
  process.send?.({ ready: true } satisfies PartMessage);
  await part.finished?.then(stop);
}
