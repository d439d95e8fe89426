import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { readSettingsFile } from '../api/settings-file.js';
import { messageOf, Refusal } from '../domain/errors.js';
import { requireDistinct } from '../domain/people/identities.js';
import { parseSettings, settingsSchema } from '../domain/settings/settings.js';
import { storedValues } from '../domain/settings/stored.js';
import { MAX_SETTINGS_CHARS } from '../domain/settings/yaml-document.js';
import { parseYaml } from '../domain/settings/yaml.js';
import { doubtsAboutEntries } from '../domain/spaces/notices.js';
import type { Environment } from '../runtime/environment.js';
import { readText, STDIN, userPath } from '../runtime/user-files.js';
import type { OutputOptions } from './client/output.js';
import { withQuestions } from './questions.js';
import { openSettings, requireUnchanged, type SettingsAccess } from './settings-access.js';

const FIRST_DRAFT = '# Every key is optional. For example:\n# people:\n#   - { name: Ada, role: owner }\n';

export function warnOfFile({ current: { source } }: SettingsAccess): void {
  if (source && isAbsolute(source))
    console.error(`The settings came from ${source}. With that --config, this change lasts until the file changes.`);
}

async function save(access: SettingsAccess, yaml: string, { json }: OutputOptions): Promise<void> {
  const changed = yaml !== access.current.yaml;
  const { version, notices } = changed ? await access.save(yaml) : { ...access.current, notices: [] };
  for (const notice of notices) console.error(notice);
  if (changed) warnOfFile(access);
  if (json) console.log(JSON.stringify({ version, changed }));
  else if (!changed) console.log('The settings are unchanged.');
  else console.log(`Saved as version ${version}, which applies ${access.live ? 'now' : 'from the next start'}.`);
}

export async function get(env: Environment, { json }: OutputOptions): Promise<void> {
  const { version, yaml } = (await openSettings(env)).current;
  if (json) console.log(JSON.stringify({ version, yaml, values: storedValues(yaml) }));
  else if (yaml) process.stdout.write(yaml);
  else console.error('Nothing is set, so the defaults apply. "super-agent config edit" changes them.');
}

export async function apply(
  env: Environment,
  given: string,
  options: OutputOptions & { check?: boolean },
): Promise<void> {
  const yaml = given === '-' ? readText(STDIN) : readSettingsFile(userPath(given));
  const settings = parseYaml(settingsSchema, yaml, { maxChars: MAX_SETTINGS_CHARS });
  const parsed = parseSettings(yaml);
  requireDistinct(parsed.people);
  // Empty input is refused, because it is what a command that fails before a pipe produces.
  if (yaml.trim() === '')
    throw new Refusal('That is empty, so nothing was changed. To return to the defaults, apply a file that holds {}.');
  if (options.check)
    return console.log(
      options.json ? JSON.stringify(settings) : doubtsAboutEntries(parsed).join('\n') || 'There is no mistake in it.',
    );
  await save(await openSettings(env), yaml, options);
}

async function editUntilValid(file: string): Promise<string> {
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi';
  for (;;) {
    // The editor runs through the shell, because people name it with options, as in "code --wait".
    const { failed } = await execa('sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit', reject: false });
    if (failed) throw new Refusal(`The editor "${editor}" failed; name another in EDITOR.`);
    try {
      return readSettingsFile(file);
    } catch (error) {
      if (!process.stdin.isTTY) throw error;
      console.error(messageOf(error));
      if (!(await withQuestions((ask) => ask.yes('Edit it again?', true)))) throw new Refusal('You gave up.');
    }
  }
}

export async function edit(env: Environment, options: OutputOptions): Promise<void> {
  const access = await openSettings(env);
  const { yaml: before } = access.current;
  const folder = mkdtempSync(join(tmpdir(), 'super-agent-'));
  const file = join(folder, 'settings.yaml');
  writeFileSync(file, before || FIRST_DRAFT);
  try {
    const yaml = await editUntilValid(file);
    const untouched = yaml === (before || FIRST_DRAFT);
    if (!untouched) await requireUnchanged(access);
    await save(access, untouched ? before : yaml, options);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(`${error.message}\nNothing was changed. Your text is kept in ${file}.`);
  }
  rmSync(folder, { recursive: true });
}
