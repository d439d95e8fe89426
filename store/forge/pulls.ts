import { awaitsReview, FORGE, isOutOfRepairs, issueKey } from '../../domain/forge/forge.js';
import type { Pull } from '../../domain/forge/pulls.js';
import { count, oneLine } from '../../domain/text.js';
import { hasEnded, OPEN_STATUSES } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { threadsTable } from '../messages/threads.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { apply } from '../tickets/lifecycle/apply.js';
import { lifecycle } from '../tickets/lifecycle/index.js';
import { subscriptionsTable } from '../tickets/subscriptions.js';
import { ticketsTable } from '../tickets/tickets.js';

const MAX_PUSHES_KEPT = 20;

/** Tickets and their pull requests. Call the functions that write inside a transaction. */
export function pulls(session: Session) {
  const { sql, wake } = session;
  const life = lifecycle(session);
  const tickets = ticketsTable(session);

  return {
    /** The repository's open pull requests that open Tickets push to. */
    async followed(repo: string): Promise<Pull[]> {
      const rows = await sql<{ pull: Pull }>`
        SELECT pull FROM tickets WHERE status = ANY (${OPEN_STATUSES}) AND pull ->> 'repo' = ${repo}`;
      return rows.map(({ pull }) => pull).filter(({ open }) => open);
    },

    async follow({ id, author, pull: before }: Ticket, given: Omit<Pull, 'thread' | 'open' | 'failed'>): Promise<void> {
      const { id: thread } = await threadsTable(session).named(FORGE, issueKey(given.repo, given.number));
      const kept = before?.thread === thread && before;
      await tickets.update(id, {
        pull: { failed: [], ...kept, ...given, thread, open: true },
        branch: given.branch,
      });
      await subscriptionsTable(session).add(id, thread, author);
    },

    async notePush(ticket: string, commit: string): Promise<void> {
      await sql`UPDATE tickets SET pushed = (${commit}::text || pushed)[:${MAX_PUSHES_KEPT}] WHERE id = ${ticket}`;
    },

    /** Counts a CI failure. Returns false once the Ticket has used up its repairs, and then asks a person, once. */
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

    /** Undoes what `close` did. */
    async reopen(ticket: Ticket, pull: Pull): Promise<void> {
      const reopened = { ...pull, open: true };
      await tickets.update(ticket.id, { pull: reopened });
      if (awaitsReview({ ...ticket, pull: reopened })) await apply(session, ticket.id, { type: 'reopened' });
    },

    /** Marks the pull request closed, and ends the Ticket if it has not ended. */
    async close(ticket: Ticket, { untold, ...pull }: Pull, merged: boolean): Promise<void> {
      await tickets.update(ticket.id, { pull: { ...pull, untold, open: false } });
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
          to: ticket.speculative ? [] : ticket.loop.requests.owed,
        },
      );
    },
  };
}
