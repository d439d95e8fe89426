import { OPEN_STATUSES } from '../../domain/tickets/phase.js';
import { fleet } from '../machines/fleet.js';
import type { Session } from '../sql.js';
import { lifecycle } from '../tickets/lifecycle/index.js';
import { ticketsTable } from '../tickets/tickets.js';

const ACTOR = 'the deletion of its space';

/** Ends what a space has running outside the server, before it is deleted. Call these inside a transaction. */
export function windingDown(session: Session) {
  const { sql, wake } = session;
  return {
    /** Stops every Ticket. Returns true while a machine that is online, or a peer, has yet to end what it does for one. */
    async stopTickets(): Promise<boolean> {
      const open = await sql<{
        id: string;
      }>`SELECT id FROM tickets WHERE parent IS NULL AND status = ANY (${OPEN_STATUSES})`;
      for (const { id } of open) await lifecycle(session).stop(await ticketsTable(session).get(id));
      const unfinished = await sql`
        SELECT FROM calls c JOIN machines m ON m.name = c.machine WHERE NOT c.settled AND m.state = 'online'
        UNION ALL SELECT FROM asks WHERE state = 'withdrawn' LIMIT 1`;
      return unfinished.length > 0;
    },

    /** A revoked daemon stops its Jobs as soon as it hears of that. Returns true while a machine on demand is not torn down. */
    async revokeMachines(): Promise<boolean> {
      const machines = fleet(session);
      for (const { name } of await sql<{ name: string }>`SELECT name FROM machines WHERE state <> 'revoked'`)
        await machines.revoke(name, ACTOR, 'its space is being deleted');
      const standing = await machines.onDemand();
      for (const { name } of standing) wake({ workflow: 'machine', key: name, reason: 'sweep' });
      return standing.length > 0;
    },
  };
}
