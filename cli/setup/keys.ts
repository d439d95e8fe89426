import type { ModelChoice } from '../../domain/settings/setup.js';
import { formatEnvFile, KEYS_FILE, withoutBlanks } from '../../runtime/env-file.js';
import { type Environment, inHome, readEnvFile } from '../../runtime/environment.js';
import { privateFolder, writeWhole } from '../../runtime/files.js';

const HEADING =
  '# Written by the first run and by "super-agent init". A running instance takes up changes by itself.\n';

/** A variable without a value is removed. */
export function saveKeys(env: Environment, changes: Record<string, string | undefined>): void {
  privateFolder(env.SUPER_AGENT_HOME);
  const file = inHome(env, KEYS_FILE);
  writeWhole(file, HEADING + formatEnvFile(withoutBlanks({ ...readEnvFile(file), ...changes })));
}

export const variablesOf = ({ baseUrl, key, model }: ModelChoice) => ({
  OPENAI_BASE_URL: baseUrl,
  OPENAI_API_KEY: key,
  SUPER_AGENT_MODEL: model,
});
