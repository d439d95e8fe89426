import { isDeepStrictEqual } from 'node:util';
import type { SpaceEntry } from '../../domain/settings/settings.js';
import { identifySpaces, type SpaceRecord } from '../../domain/spaces/identify.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { keptBy, type KnownSpaces } from '../../domain/spaces/sources.js';
import type { Space } from '../../domain/spaces/spaces.js';
import type { WorkflowType } from '../../domain/workflows.js';
import { json, type Session } from '../sql.js';

/** Which spaces there are. Settings say which are open, and saving them brings this table in step. */
export function spacesTable({ sql, wake, newestSettings, space }: Session) {
  const all = () => sql<SpaceRecord>`SELECT key, name, doomed, deleted FROM spaces ORDER BY position`;

  return {
    /** This space's key. */
    own: space,

    /** Gives each entry its space. A new one gets its schema when it is first used. `wereListed` is of the last version. */
    async relist(entries: SpaceEntry[], wereListed: boolean): Promise<void> {
      const records = await all();
      const isInUse = space !== FIRST_SPACE || (await sql`SELECT FROM triggers LIMIT 1`).length > 0;
      const keys = identifySpaces(entries, records, wereListed && isInUse);
      newestSettings.end();
      for (const [index, key] of keys.entries()) {
        const { name } = entries[index]!;
        const known = records.find((record) => record.key === key);
        if (known?.name === name) continue;
        await sql`INSERT INTO spaces (key, name) VALUES (${key}, ${name}) ON CONFLICT (key) DO UPDATE SET name = excluded.name`;
        if (!known) wake({ space: key, workflow: 'router', reason: 'restart' });
      }
    },

    /** Notes which channels and repositories stay with the spaces that are closed. */
    async keepSources(before: Space[], { spaces, stored }: KnownSpaces): Promise<void> {
      for (const record of stored) {
        const kept = keptBy(record, before, spaces);
        if (!isDeepStrictEqual(kept, record.kept))
          await sql`UPDATE spaces SET kept = ${json(kept)} WHERE key = ${record.key}`;
      }
    },

    /** Tells a workflow that every space has of a start, or of new settings. */
    async restartInAll(workflow: WorkflowType): Promise<void> {
      for (const { key, deleted } of await all()) if (!deleted) wake({ space: key, workflow, reason: 'restart' });
    },

    /** Whether this space has anything with the id. That says nothing of who may read it. */
    async holds(id: string): Promise<boolean> {
      const rows = await sql`
        SELECT FROM (
          SELECT id FROM threads UNION ALL SELECT id FROM triggers UNION ALL SELECT id FROM outbox
          UNION ALL SELECT id FROM tickets UNION ALL SELECT id FROM calls UNION ALL SELECT id FROM approvals
          UNION ALL SELECT id FROM memories UNION ALL SELECT id FROM routines UNION ALL SELECT id FROM images
          UNION ALL SELECT id FROM files UNION ALL SELECT id FROM previews UNION ALL SELECT id FROM drafts
          UNION ALL SELECT id FROM incidents UNION ALL SELECT id FROM proposals) known
        WHERE id = ${id} LIMIT 1`;
      return rows.length > 0;
    },
  };
}
