import { parseSettings, type Settings } from '../../domain/settings/settings.js';
import { auditTable } from '../people/audit.js';
import { followPeople } from '../people/people.js';
import { only, type Session } from '../sql.js';

export interface SettingsVersion {
  /** Zero until something is saved. */
  version: number;
  yaml: string;
}

// Settings are read for every message and change rarely.
let parsed = { yaml: '', settings: parseSettings('') };

export function settingsTable(session: Session) {
  const { sql, wake, newestSettings } = session;
  const newest = (): Promise<SettingsVersion> =>
    newestSettings.get(async () => {
      const [row] = await sql<SettingsVersion>`SELECT version, yaml FROM settings ORDER BY version DESC LIMIT 1`;
      return row ?? { version: 0, yaml: '' };
    });

  return {
    newest,

    async current(): Promise<Settings & { version: number }> {
      const { yaml, version } = await newest();
      if (yaml !== parsed.yaml) parsed = { yaml, settings: parseSettings(yaml) };
      return { ...parsed.settings, version };
    },

    async newestFrom(source: string): Promise<SettingsVersion | undefined> {
      return (
        await sql<SettingsVersion>`SELECT version, yaml FROM settings WHERE source = ${source} ORDER BY version DESC LIMIT 1`
      )[0];
    },

    /** The file that settings have last come from, if any. */
    async newestFile(): Promise<string | undefined> {
      return (
        await sql<{
          source: string;
        }>`SELECT source FROM settings WHERE starts_with(source, '/') ORDER BY version DESC LIMIT 1`
      )[0]?.source;
    },

    /** Newest first. */
    versions(before: number | undefined, limit: number) {
      return sql<SettingsVersion & { source: string; at: Date }>`
        SELECT * FROM settings WHERE ${before}::int IS NULL OR version < ${before} ORDER BY version DESC LIMIT ${limit}`;
    },

    /** Refuses a document with a mistake, so that what is stored always parses. */
    async save(yaml: string, source: string, by = source): Promise<SettingsVersion> {
      const settings = parseSettings(yaml);
      const before = await newest();
      if (before.yaml === yaml) return before;
      newestSettings.end();
      // Whatever waits may have been waiting for this: more slots, a shorter quiet, a larger budget.
      wake({ workflow: 'sweep', reason: 'restart' });
      const saved = only(
        await sql<SettingsVersion>`INSERT INTO settings (yaml, source) VALUES (${yaml}, ${source}) RETURNING version, yaml`,
      );
      await followPeople(session, parseSettings(before.yaml), settings);
      await auditTable(session).add(by, 'settings changed', `version ${saved.version}`, { source });
      return saved;
    },
  };
}
