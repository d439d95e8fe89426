import { z } from 'zod';
import { MAX_MEMORY_CHARS } from '../memory/memories.js';
import { word } from '../settings/fields.js';
import { countedQuery, listOf, type Operation, timestamp } from './operation.js';

const hit = z
  .object({
    id: z.string(),
    kind: z.enum(['message', 'ticket', 'memory']),
    thread: z.string().nullable(),
    from: z.string(),
    title: z.string().optional().describe("A Ticket's title."),
    text: z.string(),
    at: timestamp,
  })
  .meta({ id: 'Hit' });

const memory = z
  .object({
    id: z.string(),
    text: z.string(),
    author: z.string().describe('The person who said it, or the Ticket that found it out.'),
    source: z.string().nullable().describe('The Trigger that it comes from, if any.'),
    privateTo: z.string().nullable(),
    publishedTo: z.array(z.string()).describe('The peers that may recall it.'),
    supersededBy: z.string().nullable(),
    at: timestamp,
  })
  .meta({ id: 'Memory' });

const memoryText = z.object({ text: z.string().trim().min(1).max(MAX_MEMORY_CHARS) });

const routine = z
  .object({
    id: z.string(),
    kind: z.enum(['reminder', 'routine']),
    text: z.string(),
    author: z.string(),
    thread: z.string(),
    cron: z.string().nullable(),
    timezone: z.string(),
    next: timestamp,
  })
  .meta({ id: 'Routine' });

export const MEMORY = {
  search: {
    method: 'GET',
    path: '/search',
    summary: 'Search messages, ended Tickets and memories, best first',
    query: countedQuery.extend({ q: z.string().trim().min(1).max(500) }),
    answer: listOf(hit),
  },
  listMemories: {
    method: 'GET',
    path: '/memories',
    summary: 'List memories, newest first',
    query: countedQuery.extend({
      superseded: z.stringbool().default(false).describe('`true` adds the earlier versions.'),
    }),
    answer: listOf(memory),
  },
  addMemory: {
    method: 'POST',
    path: '/memories',
    summary: 'Add a memory',
    body: memoryText.extend({ private: z.boolean().default(false) }),
    status: 201,
    answer: memory,
  },
  replaceMemory: {
    method: 'PUT',
    path: '/memories/{id}',
    summary: 'Supersede a memory with a new one',
    body: memoryText,
    answer: memory,
    problems: { 409: 'It has been superseded already.' },
  },
  listMemoryVersions: {
    method: 'GET',
    path: '/memories/{id}/versions',
    summary: 'List a memory and all that it superseded, newest first',
    answer: listOf(memory),
  },
  forgetMemory: { method: 'DELETE', path: '/memories/{id}', summary: 'Forget a memory', answer: memory },
  publishMemory: {
    method: 'POST',
    path: '/memories/{id}/publish',
    summary: 'Let a peer recall a memory',
    description: 'It ends when the memory is superseded or forgotten.',
    body: z.object({ peer: word }),
    answer: memory,
    problems: { 409: 'It has been superseded.' },
  },
  withdrawMemory: {
    method: 'POST',
    path: '/memories/{id}/withdraw',
    summary: 'Take a published memory back from a peer, or from all',
    body: z.object({ peer: word.optional() }),
    answer: memory,
  },
  listRoutines: {
    method: 'GET',
    path: '/routines',
    summary: 'List reminders and routines',
    query: countedQuery,
    answer: listOf(routine),
  },
  cancelRoutine: {
    method: 'DELETE',
    path: '/routines/{id}',
    summary: 'Cancel a reminder or a routine',
    answer: z.object({ id: z.string() }),
    problems: { 403: "It is someone else's, and the caller is no owner." },
  },
} as const satisfies Record<string, Operation>;
