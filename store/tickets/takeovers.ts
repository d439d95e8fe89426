import { Problem } from '../../domain/errors.js';
import type { InspectionResult, Mark } from '../../domain/machines/inspections.js';
import { nameOf } from '../../domain/people/people.js';
import { redactWithin, withShapes } from '../../domain/secrets.js';
import { hasEnded, pauseOf } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { NamedPerson } from '../../domain/tickets/transition.js';
import { auditTable } from '../people/audit.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { apply } from './lifecycle/apply.js';

export interface HandBack {
  by: NamedPerson;
  note?: string;
  /** What changed meanwhile, or why that is not known. */
  changes: InspectionResult<'changes'> | string;
}

const isUnchanged = (changes: HandBack['changes']) =>
  typeof changes !== 'string' &&
  !changes.truncated &&
  changes.commits.length + changes.dropped.length + changes.files.length === 0;

function describeChanges(changes: HandBack['changes']): object {
  if (typeof changes === 'string')
    return { text: `What changed cannot be listed, because ${changes}. Look for yourself before you go on.` };
  const { truncated, ...lists } = changes;
  if (isUnchanged(changes)) return { text: 'Nothing changed in your folder.' };
  return {
    text: `These commits and files changed meanwhile${truncated ? ', and more than are listed' : ''}. Read the files again before you edit them, and keep what was done.`,
    ...Object.fromEntries(Object.entries(lists).filter(([, items]) => items.length > 0)),
  };
}

/** A person works in a Ticket's folder while its Worker is paused. Whatever ends the pause ends the take-over. */
export function takeovers(session: Session) {
  const audit = auditTable(session);

  return {
    /** Returns when the take-over began, or undefined if that person has taken the Ticket over already. */
    async begin({ id, status, place, phase }: Ticket, by: NamedPerson): Promise<string | undefined> {
      const holder = pauseOf(phase)?.takeover?.by;
      if (hasEnded(status)) throw new Problem(409, `${id} is ${status}, so there is no Worker to take over from.`);
      if (holder === by.id) return undefined;
      if (holder) {
        const name = nameOf(await settingsTable(session).current(), holder);
        throw new Problem(409, `${name} has taken over ${id}; it must be handed back first.`);
      }
      if (!place) throw new Problem(409, `${id} has no folder to take over. You can pause it.`);

      const at = new Date().toISOString();
      await apply(session, id, { type: 'takenOver', by, at });
      session.wake({ workflow: 'ticket', key: id, reason: 'stop' });
      if (pauseOf(phase)?.by !== by.id) await audit.add(by.id, 'ticket paused', id);
      await audit.add(by.id, 'ticket taken over', id);
      return at;
    },

    /** Stores how the clone stood at the take-over that began `at`, unless that take-over has ended meanwhile. */
    async mark(id: string, at: string, mark: Mark): Promise<void> {
      await apply(session, id, { type: 'marked', at, mark });
    },

    async handBack({ id }: Ticket, { by, note, changes }: HandBack): Promise<void> {
      const card = { kind: 'takeover', by: by.name, note, ...describeChanges(changes) };
      const news = redactWithin(card, withShapes(session.redact));
      await apply(session, id, { type: 'resumed', news, needsWorker: note !== undefined || !isUnchanged(changes) });
      await audit.add(by.id, 'ticket resumed', id);
      await audit.add(by.id, 'ticket handed back', id);
    },
  };
}
