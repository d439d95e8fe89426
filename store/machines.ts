import { type Machine, PRESENCE_INTERVAL_MS, type Workspace } from '../domain/calls.js';
import { json, type Session } from './sql.js';

const OFFLINE_AFTER_MS = 3 * PRESENCE_INTERVAL_MS;

export function machinesTable({ sql }: Session) {
  return {
    async announce(name: string, workspaces: Workspace[]): Promise<void> {
      await sql`
        INSERT INTO machines (name, workspaces) VALUES (${name}, ${json(workspaces)})
        ON CONFLICT (name) DO UPDATE SET workspaces = excluded.workspaces, seen_at = now()`;
    },

    /** A machine that has never called in is offline and has no workspaces. */
    async get(name: string): Promise<Machine> {
      const [machine] = await sql<Machine>`
        SELECT name, workspaces, seen_at > now() - ${OFFLINE_AFTER_MS} * interval '1 ms' AS online
        FROM machines WHERE name = ${name}`;
      return machine ?? { name, workspaces: [], online: false };
    },
  };
}
