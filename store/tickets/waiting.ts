import { mayAnswerIn, mayQuoteIn } from '../../domain/people/access.js';
import type { Report } from '../../domain/tickets/reports.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { owedBy, readersOf, type Waiter, type Waiters } from '../../domain/tickets/waiting.js';
import type { Session } from '../sql.js';

const MAX_APPROVALS = 10;

/** Looks up what `domain/tickets/waiting.ts` decides on. */
export function waitingView({ sql }: Session) {
  /** The authors of these Triggers, in the same order. */
  const behind = (requests: string[]) => sql<Waiter>`
    SELECT g.author AS person, to_json(t) AS thread, g.id AS request
    FROM unnest(${requests}::text[]) WITH ORDINALITY AS given (id, n) JOIN triggers g USING (id) JOIN threads t ON t.id = g.thread
    ORDER BY n`;

  /** An adopted Ticket answers where it was asked for, even if the same person was overheard elsewhere first. */
  const openingRequest = ({ adoptedBy, mandate }: Ticket) => adoptedBy ?? mandate.trigger;

  async function waiters(ticket: Ticket, owed = owedBy(ticket)): Promise<Waiters> {
    const later = await sql<Waiter>`
      SELECT s.person, to_json(t) AS thread FROM subscriptions s JOIN threads t ON t.id = s.thread
      WHERE s.ticket = ${ticket.id} AND s.person IS NOT NULL AND s.thread <> ${ticket.thread} ORDER BY s.position`;
    // What was only overheard is owed no answer.
    const unanswered = await behind(ticket.adoptedBy ? owed.filter((id) => id !== ticket.mandate.trigger) : owed);
    const all = [...(await behind([openingRequest(ticket)])), ...later, ...unanswered];
    return {
      owed: unanswered,
      stakes: all.filter(({ person }, index) => all.findIndex((each) => each.person === person) === index),
    };
  }

  /**
   * The unanswered requests, and the newest request if its author still waits on another. A person who has written from
   * elsewhere is still there after the Worker has answered them, and its next steps may rest on what they said there.
   */
  async function inPlay(ticket: Ticket): Promise<string[]> {
    const [owed, { heard }] = [owedBy(ticket), ticket.loop.requests];
    if (!heard || owed.includes(heard)) return owed;
    const newest = await sql<{ id: string }>`
      SELECT id FROM triggers
      WHERE id = ${heard} AND kind = 'request' AND author IN (SELECT author FROM triggers WHERE id = ANY (${owed}))`;
    return [...owed, ...newest.map(({ id }) => id)];
  }

  return {
    waiters,
    inPlay,

    /** The pending approvals that have been put to the person in their chat, each with its Ticket. */
    approvalsPutTo: (person: string | null) => sql<{ id: string; ticket: string }>`
      SELECT a.id, coalesce(k.parent, k.id) AS ticket FROM approvals a JOIN tickets k ON k.id = a.ticket
      WHERE a.state = 'pending' AND EXISTS (SELECT FROM threads t WHERE t.id = ANY (a.threads) AND t.chat = ${person})
      ORDER BY a.position DESC LIMIT ${MAX_APPROVALS}`,

    /** A request from a more public place than the Ticket's own does not draw its reports and notices there. */
    async readersOf(ticket: Ticket, report: Omit<Report, 'text'>): Promise<Waiter[]> {
      const discreet = (await behind(report.owed ?? [])).filter(({ thread }) => mayQuoteIn(thread, ticket));
      const owed = discreet.flatMap(({ request }) => request ?? []);
      const waiting = await waiters(ticket, owed);
      const named = (await behind(report.to ?? [])).map((asker) =>
        mayAnswerIn(asker.thread, ticket) ? asker : waiting.stakes[0]!,
      );
      return readersOf(report, named, waiting);
    },

    /** Those whose requests a report names, but who asked where the Ticket may not answer. */
    async answeredElsewhere(ticket: Ticket, { to }: Omit<Report, 'text'>): Promise<Waiter[]> {
      return ticket.chat !== null && to ? (await behind(to)).filter(({ thread }) => !mayAnswerIn(thread, ticket)) : [];
    },

    /** The person whose request led to what the Worker is doing now, and where they made it. */
    async askerOf(ticket: Ticket): Promise<Waiter> {
      const { owed, stakes } = await waiters(ticket, await inPlay(ticket));
      if (owed.length > 0) return owed.at(-1)!;
      const { heard } = ticket.loop.requests;
      const [last] = await behind(heard ? [heard] : []);
      return last ?? stakes[0]!;
    },
  };
}
