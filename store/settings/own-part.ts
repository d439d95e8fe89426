import { Refusal } from '../../domain/errors.js';
import type { IdsByName } from '../../domain/people/identify.js';
import { sameName } from '../../domain/people/people.js';
import { parseStoredSettings } from '../../domain/settings/stored.js';
import { changesOthers, type Listing, ownText } from '../../domain/spaces/own-part.js';
import { SpaceGone } from '../../domain/spaces/spaces.js';
import type { Session } from '../sql.js';
import { settingsTable } from './settings.js';

const VERSIONS_AT_ONCE = 10;

/** The part of the settings' text that is this space's. */
export function ownSettingsView(session: Session) {
  const { sql, space } = session;
  const settings = settingsTable(session);

  /** The newest version that lists the space, which is an earlier one if it is closed. Undefined if there are no spaces. */
  async function listing(): Promise<(Listing & { isOpen: boolean }) | undefined> {
    const own = (await settings.directory()).spaces.find(({ key }) => key === space);
    if (!own) throw new SpaceGone();
    const { name, listed } = own;
    if (name === null) return undefined;
    for (let before: number | undefined; ;) {
      // The name of a space that is being deleted may have gone to a new one.
      const versions = await sql<{ version: number; yaml: string; ids: IdsByName }>`
        SELECT version, yaml, people AS ids FROM settings
        WHERE (${before}::int IS NULL OR version < ${before})
          AND version <= coalesce((SELECT last_version FROM spaces WHERE key = ${space}), version)
        ORDER BY version DESC LIMIT ${listed ? 1 : VERSIONS_AT_ONCE}`;
      if (versions.length === 0) throw new Error(`No version of the settings lists the space ${name}.`);
      for (const { yaml, ids } of versions) {
        const index = parseStoredSettings(yaml).spaces.findIndex((entry) => sameName(entry.name, name));
        if (index >= 0) return { yaml, ids, index, isOpen: listed };
      }
      before = versions.at(-1)!.version;
    }
  }

  return {
    listing,

    /**
     * The whole settings after an edit of this space's part. `edit` gets no listing if there are no spaces. Returns
     * undefined if the space is closed, or the edit cannot be kept to it.
     */
    async edited(edit: (yaml: string, own?: Listing) => string): Promise<string | undefined> {
      const own = await listing();
      if (!own) return edit((await settings.newest()).yaml);
      if (!own.isOpen) return undefined;
      try {
        const yaml = edit(own.yaml, own);
        return changesOthers(own, yaml) ? undefined : yaml;
      } catch (error) {
        // An edit is refused where an alias stands for what it would change.
        if (error instanceof Refusal) return undefined;
        throw error;
      }
    },

    /** The settings as an instance of this space alone would have them. Without spaces, that is the text as it was saved. */
    async text(): Promise<string> {
      const own = await listing();
      return own ? ownText(own) : (await settings.newest()).yaml;
    },
  };
}
