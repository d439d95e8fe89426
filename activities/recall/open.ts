/** The Chain of Recall: each object opens as its card, with the ids of its neighbours. */
import { describeOutcomes } from '../../domain/messages/outcomes.js';
import type { Message } from '../../domain/messages/triggers.js';
import type { Card } from '../../domain/models/transcript.js';
import { mayList, mayListAnything, mayModelReadJobs } from '../../domain/people/access.js';
import { nameOf, personNamed, timeZoneOf } from '../../domain/people/people.js';
import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { localTime } from '../../domain/time.js';
import { channelLabel } from '../../runtime/channel-names.js';
import { CHARS, jobCard, memoryCard, messageCard, routineCard, ticketCard, triggerCard } from '../cards.js';
import type { Lookup } from './lookup.js';

export const PAGE = 12;
const AROUND = 3;
const RELATED = 8;

/** Returns undefined if there is no such thing, or if the reader may not know of it. */
type Opener = (lookup: Lookup, id: string, offset: number) => Promise<Card[] | undefined>;

const neighbourCards = ({ reader, settings }: Lookup, messages: Message[]) =>
  messages.map((message) => messageCard(settings, message, CHARS.neighbour, { guests: reader.readsGuests }));

async function ticketsOn({ tx, reader, settings }: Lookup, thread: string): Promise<Card[]> {
  const tickets = mayListAnything(reader) ? await tx.tickets.onThread(thread, reader, RELATED) : [];
  return tickets.map((ticket) => ticketCard(settings, ticket, CHARS.neighbour));
}

async function surroundings(lookup: Lookup, { thread, position }: { thread: string; position: number }) {
  const { tx, reader } = lookup;
  return {
    before: neighbourCards(lookup, await tx.messages.before({ reader, thread }, position, AROUND)),
    after: neighbourCards(lookup, await tx.messages.after({ reader, thread }, position, AROUND)),
    tickets: await ticketsOn(lookup, thread),
  };
}

const openTrigger: Opener = async (lookup, id, offset) => {
  const { tx, reader, settings } = lookup;
  const trigger = await tx.triggers.find(id, reader);
  if (!trigger) return undefined;
  const card = triggerCard(settings, trigger, CHARS.opened, { offset, guests: reader.readsGuests });
  // The record of a message that was only given to the reader has the words of another context's Router.
  if (offset > 0 || !mayList(reader, trigger)) return [card];
  return [{ ...card, outcome: describeOutcomes(trigger.outcomes), ...(await surroundings(lookup, trigger)) }];
};

const openMessage: Opener = async (lookup, id, offset) => {
  const { tx, reader, settings } = lookup;
  const message = await tx.messages.find(id, reader);
  if (!message) return undefined;
  const card = messageCard(settings, message, CHARS.opened, { offset, guests: reader.readsGuests });
  return [offset > 0 ? card : { ...card, ...(await surroundings(lookup, message)) }];
};

const openThread: Opener = async (lookup, id, offset) => {
  const { tx, reader, settings } = lookup;
  const thread = await tx.threads.find(id, reader);
  if (!thread) return undefined;
  const privateTo = thread.chat === null ? undefined : nameOf(settings, thread.chat);
  const messages = await tx.messages.before({ reader, thread: id }, Number.MAX_SAFE_INTEGER, PAGE, offset);
  const older = messages.length === PAGE ? `recall({id: "${id}", offset: ${offset + PAGE}})` : undefined;
  return [
    {
      id,
      kind: 'thread',
      channel: channelLabel(thread.channel),
      privateTo,
      tickets: await ticketsOn(lookup, id),
      older,
    },
    ...neighbourCards(lookup, messages),
  ];
};

const openTicket: Opener = async ({ tx, reader, settings }, id) => {
  const ticket = await tx.tickets.findVisible(id, reader);
  if (!ticket) return undefined;
  if (ticket.withheld) return [ticketCard(settings, ticket, CHARS.focus)];
  const threads = (await tx.subscriptions.of(id)).slice(-PAGE).map(({ thread }) => thread);
  const jobs = mayModelReadJobs(reader, ticket) ? await tx.jobs.latest(ticket, RELATED) : [];
  return [
    { ...ticketCard(settings, ticket, CHARS.focus), threads },
    ...jobs.map((job) => jobCard(job, CHARS.neighbour)),
  ];
};

const openJob: Opener = async ({ tx, reader }, id, offset) => {
  const found = await tx.jobs.find(id, reader);
  return found && mayModelReadJobs(reader, found.ticket) ? [jobCard(found.job, CHARS.opened, offset)] : undefined;
};

const openMemory: Opener = async ({ tx, reader, settings }, id) => {
  const memory = await tx.memories.find(id, reader);
  return memory && [memoryCard(settings, memory)];
};

const openRoutine: Opener = async ({ tx, reader, settings }, id) => {
  const routine = await tx.routines.find(id, reader);
  return routine && [routineCard(settings, routine)];
};

const openImage: Opener = async ({ tx, reader }, id) =>
  (await tx.images.has(id, reader)) ? [{ id, kind: 'image' }] : undefined;

const openPerson: Opener = async ({ tx, reader, settings }, given) => {
  const { id, name, role } = personNamed(settings, given);
  if (role === 'guest' || !reader.team) return undefined;
  const timezone = timeZoneOf(settings, id);
  const tickets = await tx.tickets.list({ statuses: OPEN_STATUSES, reader, author: id, limit: PAGE });
  const memories = await tx.memories.list({ reader, author: id, limit: PAGE });
  return [
    {
      id: name,
      kind: 'person',
      role,
      timezone,
      now: localTime(new Date(), timezone),
      tickets: tickets.map((ticket) => ticketCard(settings, ticket, CHARS.distant)),
      memories: memories.map((memory) => memoryCard(settings, memory)),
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
