/** The Chain of Recall: each object opens as its card, with the ids of its neighbours. */
import { mayReadMemory } from '../../domain/memory/memories.js';
import { personNamed, timeZoneOf } from '../../domain/people/people.js';
import { isGuests, OPEN_STATUSES, type Ticket } from '../../domain/tickets/tickets.js';
import { localTime } from '../../domain/time.js';
import type { Card } from '../../domain/models/transcript.js';
import { CHARS, jobCard, memoryCard, messageCard, routineCard, ticketCard, triggerCard } from '../cards.js';
import { type Lookup, mayRead } from './access.js';

export const PAGE = 12;
const AROUND = 3;
const RELATED = 8;

/** Undefined if there is no such thing, or the reader may not know of it. */
type Opener = (lookup: Lookup, id: string, offset: number) => Promise<Card[] | undefined>;

async function surroundings({ tx, reader }: Lookup, thread: string, position: number) {
  const view = { guests: reader.readsGuests };
  const before = await tx.messages.before({ thread }, position, AROUND);
  const after = await tx.messages.after({ thread }, position, AROUND);
  return {
    before: before.map((message) => messageCard(message, CHARS.neighbour, view)),
    after: after.map((message) => messageCard(message, CHARS.neighbour, view)),
    tickets: await ticketsOn({ tx, reader }, thread),
  };
}

async function ticketsOn(lookup: Lookup, thread: string): Promise<Card[]> {
  const cards: Card[] = [];
  for (const ticket of lookup.reader.guest ? [] : await lookup.tx.tickets.onThread(thread, RELATED)) {
    if (await mayRead(lookup, ticket.thread)) cards.push(ticketCard(ticket, CHARS.neighbour));
  }
  return cards;
}

const openTrigger: Opener = async (lookup, id, offset) => {
  const trigger = await lookup.tx.triggers.find(id);
  if (!trigger || !(await mayRead(lookup, trigger.thread))) return undefined;
  const card = triggerCard(trigger, CHARS.opened, { offset, guests: lookup.reader.readsGuests });
  if (offset > 0) return [card];
  return [{ ...card, outcome: trigger.outcome, ...(await surroundings(lookup, trigger.thread, trigger.position)) }];
};

const openMessage: Opener = async (lookup, id, offset) => {
  const message = await lookup.tx.messages.find(id);
  if (!message || !(await mayRead(lookup, message.thread))) return undefined;
  const card = messageCard(message, CHARS.opened, { offset, guests: lookup.reader.readsGuests });
  return [offset > 0 ? card : { ...card, ...(await surroundings(lookup, message.thread, message.position)) }];
};

const openThread: Opener = async (lookup, id, offset) => {
  const { tx, reader } = lookup;
  if (!(await mayRead(lookup, id))) return undefined;
  const { channel, chat } = await tx.threads.get(id);
  const messages = await tx.messages.before({ thread: id }, Number.MAX_SAFE_INTEGER, PAGE, offset);
  const older = messages.length === PAGE ? `recall({id: "${id}", offset: ${offset + PAGE}})` : undefined;
  return [
    { id, kind: 'thread', channel, privateTo: chat ?? undefined, tickets: await ticketsOn(lookup, id), older },
    ...messages.map((message) => messageCard(message, CHARS.neighbour, { guests: reader.readsGuests })),
  ];
};

/** What a guest's Ticket ran is a guest's text, and what a member's ran is none of a guest's business. */
const maySeeJobs = ({ reader }: Lookup, ticket: Ticket) => isGuests(ticket) === reader.guest;

const openTicket: Opener = async (lookup, id) => {
  const { tx } = lookup;
  const ticket = await tx.tickets.find(id, { subagents: true });
  if (!ticket || (lookup.reader.guest && !isGuests(ticket)) || !(await mayRead(lookup, ticket.thread)))
    return undefined;
  const threads = (await tx.subscriptions.of(id)).slice(-PAGE).map(({ thread }) => thread);
  const jobs = maySeeJobs(lookup, ticket) ? await tx.jobs.latest(id, RELATED) : [];
  return [{ ...ticketCard(ticket, CHARS.focus), threads }, ...jobs.map((job) => jobCard(job, CHARS.neighbour))];
};

const openJob: Opener = async (lookup, id, offset) => {
  const job = await lookup.tx.jobs.find(id);
  if (!job) return undefined;
  const ticket = await lookup.tx.tickets.get(job.ticket);
  if (!maySeeJobs(lookup, ticket) || !(await mayRead(lookup, ticket.thread))) return undefined;
  return [jobCard(job, CHARS.opened, offset)];
};

const openMemory: Opener = async ({ tx, reader }, id) => {
  const memory = await tx.memories.find(id);
  return memory && mayReadMemory(reader, memory) ? [memoryCard(memory)] : undefined;
};

const openRoutine: Opener = async (lookup, id) => {
  const routine = await lookup.tx.routines.find(id);
  return routine && (await mayRead(lookup, routine.thread)) ? [routineCard(routine)] : undefined;
};

const openImage: Opener = async ({ tx }, id) => ((await tx.images.has(id)) ? [{ id, kind: 'image' }] : undefined);

const openPerson: Opener = async (lookup, given) => {
  const { tx, reader } = lookup;
  const settings = await tx.settings.current();
  const { name, role } = personNamed(settings, given);
  if (role === 'guest' || reader.guest) return undefined;
  const timezone = timeZoneOf(settings, name);
  const tickets: Card[] = [];
  for (const ticket of await tx.tickets.list({ statuses: OPEN_STATUSES, author: name, limit: PAGE })) {
    if (await mayRead(lookup, ticket.thread)) tickets.push(ticketCard(ticket, CHARS.distant));
  }
  const memories = await tx.memories.list({ people: reader.people, author: name, limit: PAGE });
  return [
    {
      id: name,
      kind: 'person',
      role,
      timezone,
      now: localTime(new Date(), timezone),
      tickets,
      memories: memories.map(memoryCard),
    },
  ];
};

const OPENERS = new Map([
  ['trg_', openTrigger],
  ['msg_', openMessage],
  ['thr_', openThread],
  ['tkt_', openTicket],
  ['job_', openJob],
  ['mem_', openMemory],
  ['sub_', openTicket],
  ['rtn_', openRoutine],
  ['img_', openImage],
]);

export const open: Opener = (lookup, id, offset) => (OPENERS.get(id.slice(0, 4)) ?? openPerson)(lookup, id, offset);
