import { Problem } from '../../domain/errors.js';
import { sameName } from '../../domain/people/people.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { noSpaceCalled, spaceNamed } from '../../domain/spaces/spaces.js';
import { auditTable } from '../people/audit.js';
import { settingsTable } from '../settings/settings.js';
import type { Session } from '../sql.js';
import { WRITE_LOCK } from './schemas.js';

export interface Deletion {
  key: string;
  name: string;
  /** Nothing can be done in the space any more. */
  deleted: boolean;
  /** Nothing is left of it. */
  cleared: boolean;
}

/** The steps by which a space is deleted. They change the directory, so take them in the first space. */
export function spaceDeletions(session: Session) {
  const { sql, wake, newestSettings } = session;
  const wakeFor = (key: string) => wake({ space: FIRST_SPACE, workflow: 'spaceDeletion', key, reason: 'sweep' });

  /** Lists them newest first. */
  const all = () => sql<Deletion>`
    SELECT key, name, deleted, cleared FROM spaces WHERE doomed ORDER BY doomed_at DESC`;

  return {
    all,

    /** Begins to delete the closed space of that name. Asking again, during or after its deletion, does no harm. */
    async begin(given: string, by: string): Promise<Pick<Deletion, 'name' | 'cleared'>> {
      const settings = settingsTable(session);
      const { spaces } = await settings.directory();
      const space = spaceNamed(
        spaces.filter(({ deleting }) => !deleting),
        given,
      );
      if (!space) {
        const earlier = (await all()).find(({ name }) => sameName(name, given));
        if (!earlier) throw noSpaceCalled(given, spaces);
        if (!earlier.cleared) wakeFor(earlier.key);
        return earlier;
      }
      const name = space.name!;
      if (space.key === FIRST_SPACE)
        throw new Problem(
          409,
          `${name} is the first space, which holds the instance's own records and cannot be deleted.`,
        );
      const { version } = await settings.newest();
      if (space.listed) {
        const [newest] = await settings.versions(undefined, 1);
        const where = newest?.source.startsWith('/') ? `in ${newest.source}` : 'with "super-agent config edit"';
        throw new Problem(409, `${name} is open. Close it first: take its entry out of spaces, ${where}.`);
      }
      newestSettings.end();
      await sql`UPDATE spaces SET doomed_at = now(), last_version = ${version} WHERE key = ${space.key}`;
      await auditTable(session).add(by, 'space deleted', name);
      wakeFor(space.key);
      return { name, cleared: false };
    },

    /** The sweep calls this, so that a deletion goes on after a lost signal, a restore or a rebuild of Temporal. */
    async wakeUnfinished(): Promise<void> {
      for (const { key, cleared } of await all()) if (!cleared) wakeFor(key);
    },

    async markDeleted(key: string): Promise<void> {
      newestSettings.end();
      await sql`UPDATE tokens SET ends_at = '-infinity' WHERE space = ${key}`;
      await sql`UPDATE spaces SET deleted = true WHERE key = ${key} AND doomed`;
    },

    /** This may wait for a backup, so call it outside a transaction. */
    async dropSchema(key: string): Promise<void> {
      await sql`SELECT drop_space(${WRITE_LOCK}, ${key})`;
    },

    async markCleared(key: string): Promise<void> {
      await sql`UPDATE spaces SET cleared = true WHERE key = ${key} AND deleted AND NOT cleared`;
    },
  };
}
