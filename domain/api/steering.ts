/** Steering a Ticket other than by writing to it. */
import { z } from 'zod';
import type { Operation } from './operation.js';
import { ticket } from './tickets.js';

const MAX_NOTE_CHARS = 16_000;
const NOT_THEIRS = { 403: "The caller may not use the Ticket's machine." };

export const STEERING = {
  pauseTicket: {
    method: 'POST',
    path: '/tickets/{id}/pause',
    summary: 'Pause a Ticket',
    description: 'Its Worker calls no model until it is resumed. Its Jobs run on.',
    answer: ticket,
    problems: { ...NOT_THEIRS, 409: 'It has ended.' },
  },
  resumeTicket: {
    method: 'POST',
    path: '/tickets/{id}/resume',
    summary: 'Resume a Ticket',
    description: 'One that is taken over is handed back. One that is not paused stays as it is.',
    answer: ticket,
    problems: NOT_THEIRS,
  },
  retryTicket: {
    method: 'POST',
    path: '/tickets/{id}/retry',
    summary: 'Try a failed or stopped Ticket again',
    description: 'Its Worker goes on in the same folder, with all that it knew.',
    answer: ticket,
    problems: { ...NOT_THEIRS, 409: 'It is neither failed nor stopped.' },
  },
  takeOverTicket: {
    method: 'POST',
    path: '/tickets/{id}/take-over',
    summary: 'Pause a Ticket, to work in its folder yourself',
    answer: ticket,
    problems: { ...NOT_THEIRS, 409: 'It has ended, has no folder, or is taken over by someone else.' },
  },
  handBackTicket: {
    method: 'POST',
    path: '/tickets/{id}/hand-back',
    summary: 'Resume a Ticket that was taken over',
    description: 'Its Worker is given the note, and the commits and files that changed meanwhile.',
    body: z.object({
      note: z.string().trim().max(MAX_NOTE_CHARS, `a note may be at most ${MAX_NOTE_CHARS} characters long`).nullish(),
    }),
    answer: ticket,
    problems: { ...NOT_THEIRS, 409: 'It is not taken over.' },
  },
} as const satisfies Record<string, Operation>;
