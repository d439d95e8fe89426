import { z } from 'zod';
import { RUNGS } from '../watchdog/incidents.js';
import { accepted } from './messages.js';
import { listOf, type Operation, pageQuery, timestamp } from './operation.js';

const MAX_QUESTION_CHARS = 16_000;

const incident = z
  .object({
    id: z.string(),
    kind: z.string(),
    subject: z.string(),
    ticket: z.string().nullable(),
    state: z.enum(['repairing', 'escalated', 'closed']),
    text: z.string(),
    evidence: z.array(z.string()).describe("Empty if it quotes someone else's chat."),
    repairs: z.array(z.object({ at: timestamp, rung: z.enum(RUNGS), text: z.string() })),
    acknowledgedBy: z.string().nullable(),
    openedAt: timestamp,
    closedAt: timestamp.nullable(),
  })
  .meta({ id: 'Incident' });

export const WATCHDOG_API = {
  listIncidents: {
    method: 'GET',
    path: '/incidents',
    summary: 'List incidents, newest first',
    ownersOnly: 'see incidents',
    query: pageQuery.extend({ state: z.enum(['open', 'closed']).optional(), ticket: z.string().max(100).optional() }),
    answer: listOf(incident),
  },
  getIncident: {
    method: 'GET',
    path: '/incidents/{id}',
    summary: 'Read an incident',
    ownersOnly: 'see incidents',
    answer: incident,
  },
  acknowledgeIncident: {
    method: 'POST',
    path: '/incidents/{id}/acknowledge',
    summary: 'Say that an incident needs nobody else',
    ownersOnly: 'see incidents',
    answer: incident,
  },
  getWatchdog: {
    method: 'GET',
    path: '/watchdog',
    summary: 'Read when the Watchdog patrols',
    ownersOnly: 'talk to the Watchdog',
    answer: z.object({
      patrolledAt: timestamp.nullable(),
      everyMs: z.number().nullable().describe('Null if it is off.'),
      thread: z.string().nullable().describe("The caller's conversation with it."),
    }),
  },
  askWatchdog: {
    method: 'POST',
    path: '/watchdog/messages',
    summary: 'Write to the Watchdog',
    description: 'Its answer comes in the Thread.',
    ownersOnly: 'talk to the Watchdog',
    body: z.object({
      text: z
        .string()
        .trim()
        .min(1, 'a question cannot be blank')
        .max(MAX_QUESTION_CHARS, `a question may be at most ${MAX_QUESTION_CHARS} characters long`),
      id: z.string().min(1).max(256).nullish().describe('A key of your own. The same `id` again sends nothing new.'),
    }),
    status: 202,
    answer: accepted,
  },
} as const satisfies Record<string, Operation>;
