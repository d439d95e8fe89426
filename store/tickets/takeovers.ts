import { Problem } from '../../domain/errors.js';
import type { Mark, InspectionResult } from '../../domain/machines/inspections.js';
import { redactWithin, withShapes } from '../../domain/secrets.js';
import { hasEnded, type Takeover, type Ticket, withNews, withoutClosing } from '../../domain/tickets/tickets.js';
import { auditTable } from '../people/audit.js';
import { pauses } from './pauses.js';
import { json, type Session } from '../sql.js';
import { ticketsTable } from './tickets.js';

export interface HandBack {
  by: string;
  note?: string;
  /** What changed meanwhile, or why that is not known. */
  changes: InspectionResult<'changes'> | string;
}

function describeChanges(changes: HandBack['changes']): object {
  if (typeof changes === 'string')
    return { text: `What changed cannot be listed, because ${changes}. Look for yourself before you go on.` };
  const { truncated, ...lists } = changes;
  if (lists.commits.length + lists.dropped.length + lists.files.length === 0 && !truncated)
    return { text: 'Nothing changed in your folder.' };
  return {
    text: `These commits and files changed meanwhile${truncated ? ', and more than are listed' : ''}. Read the files again before you edit them, and keep what was done.`,
    ...Object.fromEntries(Object.entries(lists).filter(([, items]) => items.length > 0)),
  };
}

/** A person works in a Ticket's folder while its Worker is paused. Whatever ends the pause ends the take-over. */
export function takeovers(session: Session) {
  const { sql, redact } = session;
  const audit = auditTable(session);
  const tickets = ticketsTable(session);

  return {
    /** Undefined if that person has it already. */
    async begin(ticket: Ticket, by: string): Promise<Takeover | undefined> {
      const { id, status, place, takeover } = ticket;
      if (hasEnded(status)) throw new Problem(409, `${id} is ${status}, so there is no Worker to take over from.`);
      if (takeover?.by === by) return undefined;
      if (takeover) throw new Problem(409, `${takeover.by} has taken over ${id}; it must be handed back first.`);
      if (!place) throw new Problem(409, `${id} has no folder to take over. You can pause it.`);

      await pauses(session).pause(ticket, by);
      const text = `${by} took over, and may have changed your folder.`;
      const { loop } = await tickets.get(id);
      await tickets.update(id, { loop: withNews(withoutClosing(loop, `${by} took over`), { kind: 'notice', text }) });
      const begun: Takeover = { by, at: new Date().toISOString() };
      await sql`UPDATE tickets SET takeover = ${json(begun)} WHERE id = ${id}`;
      await audit.add(by, 'ticket taken over', id);
      return begun;
    },

    /** Does nothing if that take-over has ended meanwhile. */
    async mark(id: string, takeover: Takeover, mark: Mark): Promise<void> {
      await sql`
        UPDATE tickets SET takeover = ${json({ ...takeover, mark })} WHERE id = ${id} AND takeover ->> 'at' = ${takeover.at}`;
    },

    async handBack(ticket: Ticket, { by, note, changes }: HandBack): Promise<void> {
      const card = redactWithin({ kind: 'takeover', by, note, ...describeChanges(changes) }, withShapes(redact));
      await tickets.update(ticket.id, { loop: withNews(ticket.loop, card) });
      await pauses(session).resume(ticket, by);
      await audit.add(by, 'ticket handed back', ticket.id);
    },
  };
}
