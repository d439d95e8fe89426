import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../domain/errors.js';
import { targetOfAddress } from '../../runtime/proxy.js';

/** A check returns the problems that it finds, each with its remedy. An error that it throws counts as a problem. */
export type Check = () => string[] | Promise<string[]>;

/** The time for all checks, from the start of the process, which is when a person begins to wait. */
const DEADLINE_MS = 2800;
/** On a machine so busy that starting took most of that, the checks still get a fair chance. */
const LEAST_MS = 2000;
let deadline = Math.max(DEADLINE_MS, performance.now() + LEAST_MS);

export function giveChecks(millis: number): void {
  deadline = performance.now() + millis;
}

export const msLeft = (): number => Math.max(1, Math.round(deadline - performance.now()));

/** A check's own time-out. It ends before the deadline, so that the check can still say what did not answer. */
export const patienceMs = (): number => Math.max(1, msLeft() - 150);

/** Timers may fire a moment early. */
export const isOutOfPatience = (): boolean => patienceMs() < 20;

/** Why nothing accepts a connection at host:port, through the proxy if there is one. Undefined if something does. */
export async function whyClosed(address: string, usualPort: number): Promise<string | undefined> {
  const { connectTo } = await import('../../runtime/tunnel.js');
  const attempt = connectTo(targetOfAddress(address, usualPort)).then((socket) => void socket.destroy(), messageOf);
  return Promise.race([attempt, sleep(patienceMs(), 'no answer')]);
}

export const problemsOf = async (checks: Promise<string[] | void>[]): Promise<string[]> =>
  (await Promise.all(checks.map((check) => check.catch((error: unknown) => [messageOf(error)])))).flatMap(
    (found) => found ?? [],
  );
