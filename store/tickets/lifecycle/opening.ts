import { newId } from '../../../domain/ids.js';
import type { Placement } from '../../../domain/machines/placement.js';
import { recipientOf } from '../../../domain/messages/channels.js';
import type { Trigger } from '../../../domain/messages/triggers.js';
import { NEW_LOOP } from '../../../domain/tickets/loop.js';
import type { Phase } from '../../../domain/tickets/phase.js';
import type { Ticket } from '../../../domain/tickets/tickets.js';
import { machinesView } from '../../machines/machines.js';
import { json, type Session } from '../../sql.js';
import { defaultSharing } from '../default-sharing.js';
import { subscriptionsTable } from '../subscriptions.js';
import { ticketsTable } from '../tickets.js';

import { askForSlot } from './slot-wakes.js';

export interface NewTicket {
  goal: string;
  /** Without one, the Ticket is known by the start of its goal. */
  title?: string;
  /** A Ticket without a placement has no machine. */
  placement?: Placement;
  /** The branch at which its clone begins. */
  from?: string;
  policy?: string;
}

/** Queues a new Ticket on the Thread of the Trigger that is its Mandate. With a policy it is speculative. */
export async function open(
  session: Session,
  trigger: Trigger,
  { goal, title, placement, from, policy }: NewTicket,
): Promise<string> {
  const id = newId('tkt');
  const machine = placement && (await machinesView(session).take(placement.machine));
  const { thread, chat, author, role } = trigger;
  const phase: Phase = { status: 'queued' };
  const origin = policy ? 'speculative' : 'requested';
  const mandate: Ticket['mandate'] = {
    trigger: trigger.id,
    author,
    role: role ?? 'guest',
    origin,
    policy,
    recipient: recipientOf(trigger),
  };
  await session.sql`
    INSERT INTO tickets (id, phase, thread, chat, author, mandate, speculative, goal, machine, workspace, loop, start_branch)
    VALUES (${id}, ${json(phase)}, ${thread}, ${chat}, ${author}, ${json(mandate)}, ${origin === 'speculative'}, ${goal},
            ${machine}, ${placement?.workspace}, ${json(NEW_LOOP)}, ${from})`;
  if (placement?.others) await ticketsTable(session).setWorkspaces(id, placement.workspace, placement.others);
  if (title) await ticketsTable(session).retitle(id, title);
  await defaultSharing(session).begin(id);
  await subscriptionsTable(session).add(id, thread, author);
  await askForSlot(session, id);
  return id;
}
