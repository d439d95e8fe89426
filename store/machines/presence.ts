import type { Terms } from '../../domain/machines/machines.js';
import { json, type Session } from '../sql.js';

/** When each machine was last heard from. Each statement stands alone, so none needs the write lock. */
export function presenceTable({ sql }: Session) {
  return {
    /**
     * Notes the time for a machine that is online with the same terms. Returns false, having changed nothing, if its
     * state or its terms differ. The caller must then use `fleet.announce`.
     */
    async renew(name: string, terms: Terms): Promise<boolean> {
      const renewed = await sql`
        UPDATE machines SET seen_at = now()
        WHERE name = ${name} AND state = 'online' AND terms::text = ${json(terms)} RETURNING name`;
      return renewed.length > 0;
    },

    /** The machines that count as online. Their silence is measured by the database's clock, which also noted the time. */
    online() {
      return sql<{ name: string; seenAt: Date; silentMs: number }>`
        SELECT name, seen_at AS "seenAt", floor(extract(epoch FROM now() - seen_at) * 1000)::float8 AS "silentMs"
        FROM machines WHERE state = 'online'`;
    },
  };
}
