import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Unavailable } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { log } from '../../runtime/log.js';
import type { Intake } from '../channel.js';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 30_000;
/** A connection that has lasted this long resets the back-off. */
const STABLE_MS = 30_000;

export interface Connection {
  closed: Promise<unknown>;
  close(): void;
}

/** Opens a connection again whenever it ends, and records its health. Returns how to stop. */
export function keepConnected(
  name: string,
  health: Pick<Intake, 'setHealth'>,
  open: () => Promise<Connection>,
): () => void {
  let stopped = false;
  let connection: Connection | undefined;
  const setHealth = (problem: string | null) =>
    health
      .setHealth(name, problem)
      .catch((error: unknown) => log.warn({ name, problem: messageOf(error) }, "Could not note a connection's health"));

  void (async () => {
    for (let failures = 0; !stopped; failures++) {
      const began = Date.now();
      let cooldownMs = 0;
      try {
        connection = await open();
        await setHealth(null);
        if (!stopped) await connection.closed;
        connection.close();
      } catch (error) {
        // Wrong logins in quick succession get an account locked.
        if (error instanceof Unavailable) cooldownMs = error.retryAfterMs ?? 0;
        if (!stopped) await setHealth(oneLine(messageOf(error), 500));
      }
      if (Date.now() - began > STABLE_MS) failures = 0;
      await sleep(Math.max(cooldownMs, Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS)));
    }
  })();

  return () => {
    stopped = true;
    connection?.close();
  };
}
