import type { Question } from './ask-start.js';
import { log, withoutSecrets } from './log.js';

/** One long-running process: the API, a Temporal worker, the Watchdog, a daemon or the embedded database. */
export interface Part {
  /** Resolves if the part has nothing more to do, and rejects if it breaks down. */
  finished?: Promise<void>;
  /** For the person who started it by hand. */
  summary?: string;
  /** Takes nothing new, and resolves once the work under way has ended. What can be cut short is, when `timeIsUp`. */
  stop(timeIsUp: AbortSignal): Promise<void>;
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

const errands = new Set<Promise<unknown>>();

/** Has a stopping part wait for work that no request or activity waits for, such as a signal on its way. */
export function finishBeforeExit<T>(work: Promise<T>): Promise<T> {
  errands.add(work);
  return work.finally(() => errands.delete(work));
}

/** Most model calls end within this. */
const USUAL_DRAIN_SECONDS = 60;
/** Every part survives `kill -9`, so the process exits this long after its time is up even if it has not stopped. */
export const STOP_TIMEOUT_MS = 3000;

/**
 * Runs a part as this process's whole life: until a signal, or until the `start` that forked it is gone. Only SIGTERM,
 * which service managers send, leaves time for the work under way. A second signal ends the process at once.
 */
export async function runPart(start: () => Promise<Part>, drainSeconds = USUAL_DRAIN_SECONDS): Promise<void> {
  let part: Part | undefined = undefined;
  let stopping = false;
  const time = new AbortController();
  time.signal.addEventListener('abort', () => setTimeout(() => process.exit(), STOP_TIMEOUT_MS));

  async function stopAndExit(): Promise<void> {
    await part?.stop(time.signal);
    time.abort();
    await Promise.allSettled(errands);
    process.exit();
  }
  function stop(): void {
    if (!stopping) void stopAndExit();
    stopping = true;
  }
  function stopNow(): void {
    time.abort();
    stop();
  }
  function drain(): void {
    setTimeout(() => {
      log.warn('The time for draining is up; what is still under way is left to the next process');
      time.abort();
    }, drainSeconds * 1000);
    stop();
    log.info({ seconds: drainSeconds }, 'Draining');
  }

  process.on('SIGTERM', () => (stopping ? process.exit() : drain()));
  process.on('SIGINT', () => (stopping ? process.exit() : stopNow()));
  process.on('disconnect', stopNow);
  if (process.send && !process.connected) stopNow();

  part = await start();
  if (part.summary) console.log(part.summary);
  process.send?.({ ready: true } satisfies PartMessage);
  await part.finished?.then(stopNow);
}
