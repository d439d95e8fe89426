import { awaitsReview, FORGE, isOutOfRepairs, issueKey, type Pull } from '../../domain/forge/forge.js';
import { count, oneLine } from '../../domain/text.js';
import { hasEnded, OPEN_STATUSES, type Ticket } from '../../domain/tickets/tickets.js';
import { lifecycle } from '../tickets/lifecycle/index.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { subscriptionsTable } from '../tickets/subscriptions.js';
import { threadsTable } from '../messages/threads.js';
import { ticketsTable } from '../tickets/tickets.js';

const MAX_PUSHES_KEPT = 20;

/** Tickets and their pull requests. Call what changes them inside a transaction. */
export function pulls(session: Session) {
  const { sql, wake } = session;
  const life = lifecycle(session);
  const tickets = ticketsTable(session);

  return {
    /** Those that open Tickets push to. */
    async followed(repo: string): Promise<Pull[]> {
      const rows = await sql<{ pull: Pull }>`
        SELECT pull FROM tickets WHERE status = ANY (${OPEN_STATUSES}) AND pull ->> 'repo' = ${repo}`;
      return rows.map(({ pull }) => pull).filter(({ open }) => open);
    },

    async follow(
      { id, author, pull: before }: Ticket,
      given: Omit<Pull, 'thread' | 'open' | 'inReview' | 'failed'>,
    ): Promise<void> {
      const { id: thread } = await threadsTable(session).named(FORGE, issueKey(given.repo, given.number));
      const kept = before?.thread === thread && before;
      await tickets.update(id, {
        pull: { inReview: false, failed: [], ...kept, ...given, thread, open: true },
        branch: given.branch,
      });
      await subscriptionsTable(session).add(id, thread, author);
    },

    async notePush(ticket: string, commit: string): Promise<void> {
      await sql`UPDATE tickets SET pushed = (${commit}::text || pushed)[:${MAX_PUSHES_KEPT}] WHERE id = ${ticket}`;
    },

    /** False once the Ticket has had its repairs. A person is then asked, once. */
    async countFailure(ticket: Ticket, before: Pull, commit: string): Promise<boolean> {
      const settings = await settingsTable(session).current();
      if (isOutOfRepairs(before, settings)) return false;
      const pull = { ...before, failed: [...new Set([...before.failed, commit])] };
      await tickets.update(ticket.id, { pull });
      if (!isOutOfRepairs(pull, settings)) return true;
      await life.report(ticket, {
        status: 'progress',
        notice: true,
        text: `CI fails on ${pull.url} after ${count(settings.limits.ciRepairs, 'repair')}, so I have stopped trying. Shall I go on, or try something else? Answer here or on the pull request.`,
      });
      return false;
    },

    /** Undoes what closing it did. */
    async reopen(ticket: Ticket, pull: Pull): Promise<void> {
      const inReview = ticket.status === 'dropped' && awaitsReview({ ...ticket, pull: { ...pull, open: true } });
      await tickets.update(ticket.id, { pull: { ...pull, open: true, inReview } });
      if (inReview) await life.takeUpAgain(ticket);
    },

    /** Ends the Ticket, if it has not ended. */
    async close(ticket: Ticket, { untold, ...pull }: Pull, merged: boolean): Promise<void> {
      await tickets.update(ticket.id, { pull: { ...pull, untold, open: false, inReview: false } });
      if (hasEnded(ticket.status)) return;
      const name = `${JSON.stringify(oneLine(pull.title, 200))} (${pull.url})`;
      const news = merged ? `${name} is merged.` : `${name} was closed without a merge, so I have dropped the task.`;
      wake({ workflow: 'ticket', key: ticket.id, reason: 'stop' });
      await life.report(
        { ...ticket, pull: null },
        {
          status: merged ? 'done' : 'dropped',
          notice: true,
          text: merged && untold ? `${news}\n\n${untold}` : news,
          only: ticket.speculative,
          to: ticket.speculative ? [] : ticket.loop.owed,
        },
      );
    },
  };
}
