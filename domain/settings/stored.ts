/**
 * Reads settings that were accepted once, perhaps by a version with fewer limits. They must open, or nobody could mend
 * them. An alias that cannot be written out, such as one inside its own value, is left out.
 */
import { parseSettings, type Settings } from './settings.js';
import { readYaml } from './yaml-document.js';

export const parseStoredSettings = (yaml: string): Settings => parseSettings(yaml, { stored: true });

/** The values as they were written, without defaults. */
export const storedValues = (yaml: string): unknown => readYaml(yaml, { stored: true }) ?? {};
