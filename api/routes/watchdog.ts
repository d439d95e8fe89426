import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { WATCHDOG } from '../../domain/incidents.js';
import { createIntake, type IntakeTables } from '../../intake/index.js';
import type { Database } from '../../store/database.js';
import { callerOf, requireOwner } from '../auth.js';

const MAX_QUESTION_CHARS = 16_000;

const question = z.object({
  text: z
    .string()
    .trim()
    .min(1, 'a question cannot be blank')
    .max(MAX_QUESTION_CHARS, `a question may be at most ${MAX_QUESTION_CHARS} characters long`),
  id: z.string().min(1).max(256).nullish(),
});

/** Callers' own keys hold no control characters, so nobody can take up one of these. */
const keyOf = (...parts: string[]) => [WATCHDOG, ...parts].join('\n');

export function watchdogRoutes(db: Database<IntakeTables | 'incidents'>): Router {
  const { read } = db;
  return Router()
    .use('/watchdog', (request, _response, next) => {
      requireOwner(request, 'talk to the Watchdog');
      next();
    })
    .get('/watchdog', async (request, response) => {
      response.json({
        patrolledAt: await read.incidents.patrolledAt(),
        every: (await read.settings.current()).watchdog.every,
        thread: (await read.threads.withKey('web', keyOf(callerOf(request).name)))?.id ?? null,
      });
    })
    .post('/watchdog/messages', async (request, response) => {
      const { text, id } = parseOrRefuse(question, request.body);
      const { name, role } = callerOf(request);
      const thread = await db.transaction(async (tx) => {
        const { id: own } = await tx.threads.named('web', keyOf(name), { chat: name });
        await tx.threads.giveToWatchdog(own);
        return own;
      });
      const accepted = await createIntake(db).accept({
        channel: 'web',
        key: id ? keyOf(name, id) : undefined,
        thread,
        event: 'message',
        author: { name, role },
        bot: false,
        addressed: true,
        text,
      });
      response.status(202).json(accepted);
    });
}
