import { z } from 'zod';
import { ENDED_STATUSES, OPEN_STATUSES, WAITS } from '../tickets.js';
import { timestamp } from './operation.js';

export const ticketStatus = z.enum([...OPEN_STATUSES, ...ENDED_STATUSES]).meta({ id: 'TicketStatus' });
export const standing = z.enum(['owner', 'member', 'guest', 'bot']);

const mandate = z.object({
  trigger: z.string(),
  author: z.string(),
  role: standing,
  origin: z.enum(['requested', 'speculative']),
  policy: z.string().optional(),
  recipient: z.string().optional().describe('The person in whose mail or calendar it was found.'),
});

export const ticket = z
  .object({
    id: z.string(),
    status: ticketStatus,
    waitsFor: z.enum(WAITS).nullable(),
    pausedBy: z.string().nullable().describe('A person, or `watchdog`.'),
    takenOverBy: z.string().nullable(),
    goal: z.string(),
    thread: z.string(),
    mandate,
    speculative: z.boolean(),
    adoptedBy: z.string().nullable().describe('The request that adopted a speculative Ticket.'),
    machine: z.string().nullable(),
    workspace: z.string().nullable(),
    folder: z.string().nullable().describe('Where it works, on its machine.'),
    branch: z
      .string()
      .nullable()
      .describe("The branch that has its commits, once they are brought back. While it is taken over, its clone's."),
    pull: z.object({ repo: z.string(), number: z.int(), url: z.string(), open: z.boolean() }).nullable(),
    result: z.string().nullable().describe('Its newest report.'),
    createdAt: timestamp,
    updatedAt: timestamp,
  })
  .meta({ id: 'Ticket' });
