import { watchFile } from 'node:fs';
import { messageOf, Refusal } from '../domain/errors.js';
import { parseSettings } from '../domain/settings/settings.js';
import { log } from '../runtime/log.js';
import { readText } from '../runtime/user-files.js';
import type { Database } from '../store/database.js';

const POLL_MS = 500;

/** The file's text, once it is known to be valid. */
export function readSettingsFile(file: string): string {
  const yaml = readText(file);
  try {
    parseSettings(yaml);
  } catch (error) {
    throw new Refusal(messageOf(error).replace(/^/gm, () => `${file}, `));
  }
  return yaml;
}

/**
 * Applies the file if it is new, and whenever it is saved. It is polled, because editors replace a file when they save
 * it, which ends a watch.
 */
export async function followSettingsFile(
  db: Database<'settings'>,
  file: string,
  tell: (notice: string) => void,
): Promise<void> {
  async function apply() {
    const yaml = readSettingsFile(file);
    const [before] = await db.read.settings.versions(undefined, 1);
    const applied = await db.transaction((tx) => tx.settings.save(yaml, file));
    if (before && before.source !== file && before.version !== applied.version)
      tell(`${file} replaces the settings from ${before.source}, which are kept as version ${before.version}.`);
    applied.notices.forEach(tell);
    return applied;
  }

  // A restart must not take back what an owner has changed through the Watchdog or the API.
  const [last, present] = [await db.read.settings.newestFrom(file), await db.read.settings.newest()];
  if (last?.yaml !== readSettingsFile(file)) await apply();
  else if (last.yaml !== present.yaml)
    tell(
      `Settings have been changed since ${file} was saved, and version ${present.version} is in effect. Saving the file replaces it.`,
    );

  let refused = false;
  watchFile(file, { interval: POLL_MS }, () => {
    apply().then(
      (applied) => {
        if (refused) tell(`${file} is applied.`);
        refused = false;
        log.info({ file, version: applied.version }, 'Applied settings');
      },
      (error: unknown) => {
        refused = true;
        tell(`Settings are unchanged. ${messageOf(error)}`);
      },
    );
  });
}
