import { z } from 'zod';
import { MAX_IMAGES } from '../messages/images.js';
import { AGENT, MAX_FILES, MAX_MESSAGE_CHARS, MAX_SPILL_CHARS, ROUTINE_EVENT } from '../messages/triggers.js';
import { HANDOVER_EVENT } from '../tickets/sharing.js';
import { sameName } from '../people/people.js';
import { listedFile } from './files.js';
import { bytes, listOf, type Operation, pageQuery, timestamp } from './operation.js';
import { spaceName } from './spaces.js';
import { ticketStatus } from './tickets.js';

/** Keys are compared exactly, so one that the store would have to alter is refused. */
const key = z
  .string()
  .min(1)
  .max(256)
  .refine((given) => !/[\p{Cc}\p{Cs}]/u.test(given), 'expected no control characters');

const postedMessage = z.object({
  text: z
    .string()
    .max(MAX_MESSAGE_CHARS, `a message may be at most ${MAX_MESSAGE_CHARS} characters long`)
    .describe('Blank only beside an image or a file.'),
  images: z.array(key).max(MAX_IMAGES, `a message may have at most ${MAX_IMAGES} images`).nullish(),
  files: z
    .array(
      z.union([z.object({ name: key, text: z.string() }), z.object({ id: key.describe('From `POST /v1/files`.') })], {
        error: 'expected the id of an upload, or a name and a text',
      }),
    )
    .max(MAX_FILES, `a message may have at most ${MAX_FILES} files`)
    .refine(
      (files) =>
        files.reduce((chars, file) => chars + ('text' in file ? file.name.length + file.text.length + 20 : 0), 0) <=
        MAX_SPILL_CHARS,
      `together they may be at most ${MAX_SPILL_CHARS} characters long`,
    )
    .nullish(),
  thread: key
    .nullish()
    .describe("A `thr_…` id, or a key of your own. Without it the message opens a new Thread in its author's chat."),
  replyTo: key
    .nullish()
    .describe(
      'The id of the message that this answers. It then reaches the Ticket of that message, and by default its Thread.',
    ),
  space: spaceName.nullish().describe("By default the one that holds the Thread, else the first of the sender's."),
  id: key.nullish().describe('A key of your own. The same `id` again returns the same Trigger.'),
  author: key
    .trim()
    .min(1)
    .refine((name) => !sameName(name, AGENT), `"${AGENT}" is reserved for the agent's own messages`)
    .nullish()
    .describe("Only an owner's or a bridge's token may set it, and such a message approves nothing."),
  addressed: z.boolean().nullish().describe('Whether it is said to the agent. True by default.'),
  scope: key.nullish(),
  event: key
    .refine((name) => !['report', ROUTINE_EVENT, HANDOVER_EVENT].includes(name), 'that name is reserved')
    .nullish(),
  bot: z.boolean().nullish(),
});

export const accepted = z.object({ trigger: z.string(), thread: z.string() }).meta({ id: 'Accepted' });

export const message = z
  .object({
    id: z.string(),
    thread: z.string(),
    from: z.string().describe("A person's name, or `agent`."),
    text: z.string(),
    ticket: z.string().optional().describe('The Ticket that it speaks of, if it speaks of one.'),
    files: z.array(listedFile).optional().describe('The files that it carries, if any.'),
    at: timestamp,
  })
  .meta({ id: 'Message' });

const streamQuery = pageQuery.extend({
  after: pageQuery.shape.after.describe("Any message's id."),
  last: z.coerce.number().int().min(1).max(1000).optional().describe('Only this many of the newest.'),
});

export const MESSAGES = {
  sendMessage: {
    method: 'POST',
    path: '/messages',
    summary: 'Send a message',
    description:
      'It is answered once the message is on disk. After a 503 or no answer, send it again with the same `id`.',
    body: postedMessage,
    status: 202,
    answer: accepted,
    problems: { 404: '`thread` is the id of no Thread of this channel, or `replyTo` of no message.' },
  },
  getThread: {
    method: 'GET',
    path: '/threads/{id}',
    summary: 'Read a Thread',
    answer: z.object({
      id: z.string(),
      channel: z.string(),
      key: z.string().describe("The channel's own name for it."),
      tickets: z.array(
        z.object({
          id: z.string(),
          title: z.string(),
          status: ticketStatus,
          review: z.string().optional().describe('The pull request whose review it waits for.'),
        }),
      ),
      dropped: z
        .array(z.object({ id: z.string(), text: z.string(), problem: z.string() }))
        .describe('What could never be sent to it.'),
      busy: z.boolean().describe('More will be said without anyone writing.'),
    }),
  },
  listThreadMessages: {
    method: 'GET',
    path: '/threads/{id}/messages',
    summary: "List a Thread's messages, oldest first",
    query: streamQuery,
    answer: listOf(message),
  },
  listChatMessages: {
    method: 'GET',
    path: '/chat/messages',
    summary: "List the messages of all Threads in the caller's chat, oldest first",
    query: streamQuery,
    answer: listOf(message),
  },
  addImage: {
    method: 'POST',
    path: '/images',
    summary: 'Upload an image of up to 5 MB, for a message',
    body: bytes,
    bodyType: 'application/octet-stream',
    status: 201,
    answer: z.object({ id: z.string() }),
  },
  getImage: { method: 'GET', path: '/images/{id}', summary: 'Read an image', answer: bytes, answerType: 'image/*' },
} as const satisfies Record<string, Operation>;
