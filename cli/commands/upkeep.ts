import { Argument, type Command } from 'commander';
import { apiUrl } from '../../runtime/addresses.js';
import { loadEnvironment } from '../../runtime/environment.js';
import { runAsPart } from '../as-part.js';
import type { BackupOptions } from '../backup/backup.js';
import type { OutputOptions } from '../client/output.js';
import { client, lists } from './shared.js';
import { addSpaceCommands } from './spaces.js';

const config = () => import('../config.js');
const watchdogClient = () => import('../client/watchdog.js');

export function addUpkeepCommands(program: Command): void {
  const settings = program.command('config').description('read and change the settings, whether it is running or not');
  settings
    .command('get', { isDefault: true })
    .description('print the settings as YAML')
    .option('--json', 'print their version, text and values as JSON')
    .action(async (options: OutputOptions) => (await config()).get(loadEnvironment(), options));
  settings
    .command('edit')
    .description('change the settings in $VISUAL or $EDITOR')
    .option('--json', 'print the outcome as JSON')
    .action(async (options: OutputOptions) => (await config()).edit(loadEnvironment(), options));
  settings
    .command('apply')
    .description('replace the settings; one mistake, and nothing changes')
    .argument('<file>', 'YAML, or - for standard input')
    .option('--check', 'only look for mistakes; with --json, print what the file means, defaults included')
    .option('--json', 'print the outcome as JSON')
    .action(async (file: string, options: OutputOptions & { check?: boolean }) =>
      (await config()).apply(loadEnvironment(), file, options),
    );

  const watchdog = program
    .command('watchdog')
    .description('run only the Watchdog; or ask it something, or list its incidents')
    .helpCommand(true)
    .action(() => runAsPart(async (env) => (await import('../../workers/watchdog/index.js')).startWatchdog(env)));
  watchdog
    .command('ask')
    .description(
      'ask why something happened, or for a change of prompts, rules or policies; "apply" makes one, "undo" takes it back',
    )
    .argument('[text...]', 'the question; read from standard input if left out')
    .option('--json', 'print JSON, one object a line')
    .action(async (words: string[], options: OutputOptions) =>
      (await watchdogClient()).ask(await client(), words, options),
    );
  watchdog
    .command('incidents')
    .description('list the open incidents; exit 1 if one needs a person')
    .option('--all', 'list the newest, open or not')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions & { all?: boolean }) =>
      (await watchdogClient()).incidents(await client(), options),
    );

  program
    .command('channels')
    .description('show the health of every channel; exit 1 if one has a problem')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await lists()).channels(await client(), options));

  program
    .command('slack-app')
    .description('print the link that creates the Slack app')
    .option('--name <name>', "the app's name", 'super-agent')
    .option('--url <address>', "this server's public address, to use the Events API in place of Socket Mode")
    .action(async ({ name, url }: { name: string; url?: string }) =>
      console.log((await import('../../channels/slack/manifest.js')).creationLink(name, url)),
    );

  program
    .command('backup')
    .description('write the whole instance to one file, whether it is running or not')
    .argument('[file]', 'a new file; by default one in this folder, named after the time')
    .option('--database-only', "leave out the token, the machine's policy, the skills and the Tickets' folders")
    .option('--json', 'print JSON')
    .action(async (file: string | undefined, options: BackupOptions) =>
      (await import('../backup/backup.js')).backup(loadEnvironment(), file, options),
    );

  program
    .command('restore')
    .description('load a backup into a new home, or into the empty database that DATABASE_URL names')
    .argument('<file>', 'what "backup" wrote, with this version or an older one')
    .option('--json', 'print JSON')
    .action(async (file: string, options: OutputOptions) =>
      (await import('../backup/restore.js')).restore(loadEnvironment(), file, options),
    );

  addSpaceCommands(program);

  program
    .command('schema')
    .description("print the settings' JSON Schema, or the API's OpenAPI document")
    .addArgument(new Argument('<what>').choices(['settings', 'api']))
    .action(async (what: 'settings' | 'api') => {
      const document =
        what === 'api'
          ? (await import('../../api/openapi.js')).openApiDocument(apiUrl(loadEnvironment()))
          : (await import('../../domain/settings/json-schema.js')).settingsJsonSchema();
      console.log(JSON.stringify(document, null, 2));
    });
}
