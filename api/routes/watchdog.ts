import type { Router } from 'express';
import { WATCHDOG_API } from '../../domain/api/watchdog.js';
import { asPerson } from '../../domain/people/people.js';
import { WATCHDOG } from '../../domain/watchdog/incidents.js';
import { createIntake } from '../../intake/index.js';
import type { IntakeTables } from '../../intake/tables.js';
import type { Database } from '../../store/database.js';
import { routes, serve } from '../serve.js';

/** Callers' own keys hold no control characters, so none can collide with these keys. */
const keyOf = (...parts: string[]) => [WATCHDOG, ...parts].join('\n');

export function watchdogRoutes(db: Database<IntakeTables | 'incidents'>): Router {
  const { read } = db;
  return routes(
    serve(WATCHDOG_API.getWatchdog, async ({ caller }) => ({
      patrolledAt: await read.incidents.patrolledAt(),
      everyMs: (await read.settings.current()).watchdog.every,
      thread: (await read.threads.withKey('web', keyOf(caller.id)))?.id ?? null,
    })),

    serve(WATCHDOG_API.askWatchdog, async ({ body: { text, id }, caller }) => {
      const thread = await db.transaction(async (tx) => {
        const { id: own } = await tx.threads.named('web', keyOf(caller.id), { chat: caller.id });
        await tx.threads.giveToWatchdog(own);
        return own;
      });
      return createIntake(db).accept({
        channel: 'web',
        key: id ? keyOf(caller.id, id) : undefined,
        thread,
        event: 'message',
        author: asPerson(caller),
        bot: false,
        addressed: true,
        text,
      });
    }),
  );
}
