/** What a Worker's model is told at the start of a step: the answers that it is owed, then what has happened. */
import { awaitsApproval, type Call, commandOf, isSettled } from '../../domain/calls/calls.js';
import { isPeek } from '../../domain/calls/waits.js';
import { isId } from '../../domain/ids.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { fitCards } from '../../domain/models/card-budget.js';
import type { Card, Entry } from '../../domain/models/transcript.js';
import { nameOf, timeZoneOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { head } from '../../domain/text.js';
import { answersOf } from '../../domain/tickets/loop.js';
import { mergeCards } from '../../domain/tickets/merged.js';
import { sharingCards } from '../../domain/tickets/sharing.js';
import { isGuestTicket, type Ticket } from '../../domain/tickets/tickets.js';
import { localTime } from '../../domain/time.js';
import { channelLabel } from '../../runtime/channel-names.js';
import type { Slice } from '../../store/database.js';
import {
  approvalCard,
  CHARS,
  imagesOf,
  jobCard,
  messageCard,
  minute,
  pointedAt,
  ticketCard,
  triggerCard,
  workspaceCard,
} from '../cards.js';
import { etiquetteOf } from '../conversation/prompts.js';
import type { Turn } from '../conversation/turn.js';
import { memoryCards } from '../memories.js';
import type { Lookup } from '../recall/lookup.js';
import { withIdToCite } from './evidence.js';
import { Results } from './results.js';
import { attachedFiles } from './attachments.js';
import type { State, WorkerTables } from './state.js';

const NO_MACHINE: Card = {
  kind: 'notice',
  text: 'You have no machine, and so no shell or files. If the task needs them and `machine` lists none, say that someone must add one with "super-agent machine add".',
};

const NEIGHBOURS = 6;
/** A token is about three characters, so this comes to a third of the context. */
const EVENT_CHARS_PER_LIMIT_TOKEN = 1;
const CARDS_SHARE = 1 / 3;
/** A little over a page of `read`. */
const MAX_RESULT_CHARS = 52_000;
/** About the length of the line that says how much of a result was cut. */
const HINT_CHARS = 110;

/** What a Worker's step reads with. */
interface StepLookup extends Lookup {
  tx: Slice<WorkerTables>;
}

async function messageCardFor(
  { tx, reader, settings }: StepLookup,
  ticket: Ticket,
  trigger: Trigger,
  maxChars: number,
): Promise<Card> {
  const { id, kind, channel, replyTo } = trigger;
  const guests = isGuestTicket(ticket);
  const answered = replyTo ? await tx.messages.find(replyTo, reader) : undefined;
  return {
    ...triggerCard(settings, trigger, maxChars, { guests }),
    ...(await attachedFiles(tx, ticket, id)),
    ...(kind === 'request' && !ticket.parent && { channel }),
    ...(answered && { replyTo: messageCard(settings, answered, CHARS.neighbour, { guests }) }),
    ...(await pointedAt(tx, settings, reader, trigger)),
    context: await tx.inbox.noteOn(id, ticket.id),
    ...(id === ticket.adoptedBy && {
      note: 'If this asks for the work that you are doing, it is speculative no more: its author awaits your result, good or bad.',
    }),
  };
}

/** The first request from each channel says how to write there, since a report may go out just as it is written. */
function withEtiquette(settings: Settings, earlier: Card[], cards: Card[]): Card[] {
  const told = new Set(earlier.filter(({ etiquette }) => etiquette).map(({ channel }) => channel));
  return cards.map((card) => {
    const { channel } = card;
    if (typeof channel !== 'string') return card;
    const label = channelLabel(channel);
    const etiquette = told.has(label) ? undefined : etiquetteOf(channel, settings);
    told.add(label);
    return { ...card, channel: label, ...(etiquette !== undefined && { etiquette }) };
  });
}

/** A Job may come to need approval after the Worker was told that it is running, as a merge does. */
function approvalNews({ ticket, calls }: State, turn: Turn): Card[] {
  const known = turn.cards().map(({ id }) => id);
  const isAnswer = ({ id }: Call) => answersOf(ticket.loop).some((answer) => 'call' in answer && answer.call === id);
  return calls
    .filter((call) => awaitsApproval(call) && !isAnswer(call))
    .map((call) => ({ ...approvalCard(call), text: 'This Job has not begun. A person has been asked to approve it.' }))
    .filter(({ id }) => !known.includes(id));
}

async function openingCards(lookup: StepLookup, ticket: Ticket, maxChars: number): Promise<Card[]> {
  const { tx: read, reader, settings } = lookup;
  const { id, parent, mandate, title, goal, place } = ticket;
  const trigger = await read.triggers.get(mandate.trigger);
  const before = await read.messages.leadingUpTo(trigger, reader, NEIGHBOURS);
  const policy = settings.policies.find(({ name }) => name === mandate.policy);
  return [
    ...(place ? [workspaceCard(ticket.machine, place)] : []),
    ...(ticket.machine === null && !isGuestTicket(ticket) ? [NO_MACHINE] : []),
    {
      id,
      kind: 'mandate',
      ...mandate,
      author: nameOf(settings, mandate.author),
      recipient: mandate.recipient && nameOf(settings, mandate.recipient),
      handedBy: mandate.handedBy && nameOf(settings, mandate.handedBy),
      policy: policy && `${policy.name}: ${policy.prompt}`,
      language: mandate.recipient && (await read.languages.of(mandate.recipient)),
      now: mandate.recipient && localTime(new Date(), timeZoneOf(settings, mandate.recipient)),
      ...(parent ? { parent, yourPart: goal } : { goal, title: title === goal ? undefined : title }),
    },
    {
      ...(await messageCardFor(lookup, ticket, trigger, maxChars)),
      ...(before.length > 0 && {
        before: before.map((message) =>
          messageCard(settings, message, CHARS.neighbour, { guests: isGuestTicket(ticket) }),
        ),
      }),
    },
  ];
}

function fit(text: string, maxChars: number, call = ''): string {
  if (text.length <= maxChars + HINT_CHARS) return text;
  const shown = head(text, maxChars);
  const remedy = isId('job', call)
    ? `Read on with recall({id: "${call}", offset: ${shown.length}}).`
    : 'Ask for less at a time.';
  return `${shown}\n[${text.length - shown.length} more characters did not fit in this step. ${remedy}]`;
}

/**
 * A script for version 0.1.0 takes every line of a user message for a card, and looks for the output in its `result`.
 * Such a script never names a `wait`, so only a Job that has one gets its output as plain lines after the card.
 */
function lateCard(call: Call, maxChars: number): Card {
  const { ticket, ...card } = jobCard(call, maxChars);
  return call.input.kind === 'bash' && call.input.wait !== undefined ? { ...card, plain: true } : card;
}

function reminder(settings: Settings, { ticket: { loop }, calls, subagents }: State): Card | undefined {
  if (loop.turn.state === 'silent') {
    return {
      kind: 'notice',
      text: 'You called no tool and no Job is running, so nobody has heard anything. Carry on with the work, or call report now.',
    };
  }
  if (loop.turn.state !== 'sleeping') return undefined;
  return {
    kind: 'notice',
    now: minute(new Date()),
    subagents: subagents.length > 0 ? subagents.map((each) => ticketCard(settings, each, CHARS.distant)) : undefined,
    text: 'These are still running. Check that they are getting somewhere, then wait again or stop them.',
    jobs: calls
      .filter((call) => !awaitsApproval(call))
      .slice(0, 20)
      .map((call) => ({ id: call.id, command: commandOf(call, CHARS.distant), since: minute(call.at) })),
  };
}

/** However many results and messages there are, together they take about a third of the context. */
export async function collectEvents(lookup: StepLookup, state: State, turn: Turn, problems: string[]) {
  const { ticket, calls, inbox } = state;
  const answers = answersOf(ticket.loop);
  const settled = calls.filter(isSettled);
  const away = state.machine?.state === 'offline';
  const results = new Results(calls);
  const subjects = answers.map((answer) => ('call' in answer ? results.subjectOf(answer.call) : undefined));
  const late = settled.filter((call) => !isPeek(call) && !subjects.includes(call) && !results.isToldBy(subjects, call));
  const share = Math.floor(
    (turn.limitTokens * EVENT_CHARS_PER_LIMIT_TOKEN) / Math.max(1, answers.length + late.length + inbox.length),
  );
  const messageChars = Math.min(share, CHARS.opened);

  // A tool's result can only be text, so its images follow on a card.
  const pictures: Card[] = [];
  const entries = answers.map((answer, index): Entry => {
    const call = subjects[index];
    const content = 'text' in answer ? answer.text : call ? results.describe(call) : 'Its result was given earlier.';
    const images = 'text' in answer ? answer.images : call && imagesOf(call);
    if (images) pictures.push({ kind: 'images', of: answer.toolCall, images });
    return {
      role: 'tool',
      toolCall: answer.toolCall,
      content: withIdToCite(fit(content, Math.min(share, MAX_RESULT_CHARS), call?.id), call, ticket),
    };
  });

  const news = [
    ...ticket.loop.news,
    ...(away && inbox.length > 0
      ? [{ kind: 'notice', text: `${ticket.machine} is offline. What you ask of it waits until it is back.` }]
      : []),
    ...late.map((call) => lateCard(results.withUnseenOutput(call), Math.min(share, MAX_RESULT_CHARS))),
    ...(await Promise.all(inbox.map((trigger) => messageCardFor(lookup, ticket, trigger, messageChars)))),
  ];
  const nudge = news.length === 0 ? reminder(lookup.settings, state) : undefined;
  const opening = turn.isFirst ? await openingCards(lookup, ticket, messageChars) : [];
  const about = [...opening, ...news].flatMap(({ kind, goal, yourPart, text }) =>
    kind === 'job' || kind === 'notice' ? [] : [goal, yourPart, text].filter((words) => typeof words === 'string'),
  );
  const memories = await memoryCards(lookup, turn, about);
  const cards = [
    ...pictures,
    ...(turn.isFirst ? problems.map((text) => ({ kind: 'notice', text })) : []),
    ...memories,
    ...sharingCards(lookup.settings, ticket, turn.cards()),
    ...mergeCards(ticket, turn.cards()),
    ...approvalNews(state, turn),
    ...fitCards(withEtiquette(lookup.settings, turn.cards(), [...opening, ...news]), turn.limitTokens * CARDS_SHARE),
    ...(nudge ? [nudge] : []),
  ];
  if (cards.length > 0) entries.push({ role: 'user', cards });
  return { entries, consumed: settled.map(({ id }) => id), shown: results.shown, hasNews: news.length > 0 };
}
