import { watchFile } from 'node:fs';
import { messageOf, Refusal } from '../domain/errors.js';
import { parseSettings } from '../domain/settings.js';
import { readText } from '../runtime/environment.js';
import { log } from '../runtime/log.js';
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

/** Applies the file now and whenever it is saved. It is polled, because editors replace a file and so end a watch. */
export async function followSettingsFile(
  db: Database<'settings'>,
  file: string,
  tell: (notice: string) => void,
): Promise<void> {
  const apply = async () => {
    const yaml = readSettingsFile(file);
    return db.transaction((tx) => tx.settings.save(yaml, file));
  };
  const before = await db.read.settings.versions(undefined, 1);
  const { version } = await apply();
  if (before[0] && before[0].source !== file && before[0].version !== version) {
    tell(`${file} replaces the settings from ${before[0].source}, which are kept as version ${before[0].version}.`);
  }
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
