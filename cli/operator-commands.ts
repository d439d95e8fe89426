/** The subcommands for setting an instance up and looking after it. */
import type { Command } from 'commander';
import { loadEnvironment } from '../runtime/environment.js';
import type { BackupOptions } from './backup/backup.js';

type Json = { json?: boolean };

const config = () => import('./config.js');

export function addOperatorCommands(program: Command): void {
  program
    .command('init')
    .description('choose a model and a folder, connect channels and turn on policies, by answering questions')
    .action(async () => {
      await (await import('./setup/init.js')).init(loadEnvironment());
      process.exit();
    });

  program
    .command('status')
    .description('show how it is doing; exit 1 unless a message would be handled now')
    .option('--json', 'print JSON')
    .action(async (options: Json) => (await import('./client/status.js')).status(loadEnvironment(), options));

  program
    .command('doctor')
    .description('check everything, and print what is wrong and how to mend it; exit 1 if anything is')
    .option('--json', 'print JSON')
    .action(async (options: Json) => (await import('./doctor/index.js')).doctor(options));

  const settings = program.command('config').description('read and change the settings, whether it is running or not');
  settings
    .command('get', { isDefault: true })
    .description('print the settings as YAML')
    .option('--json', 'print their version, text and values as JSON')
    .action(async (options: Json) => (await config()).get(loadEnvironment(), options));
  settings
    .command('edit')
    .description('change the settings in $VISUAL or $EDITOR')
    .option('--json', 'print the outcome as JSON')
    .action(async (options: Json) => (await config()).edit(loadEnvironment(), options));
  settings
    .command('apply')
    .description('replace the settings; one mistake, and nothing changes')
    .argument('<file>', 'YAML, or - for standard input')
    .option('--check', 'only look for mistakes; with --json, print what the file means, defaults included')
    .option('--json', 'print the outcome as JSON')
    .action(async (file: string, options: Json & { check?: boolean }) =>
      (await config()).apply(loadEnvironment(), file, options),
    );

  program
    .command('backup')
    .description('write the whole instance to one file, whether it is running or not')
    .argument('[file]', 'a new file; by default one in this folder, named after the time')
    .option('--database-only', "leave out the token, the machine's policy, the skills and the Tickets' folders")
    .option('--json', 'print JSON')
    .action(async (file: string | undefined, options: BackupOptions) =>
      (await import('./backup/backup.js')).backup(loadEnvironment(), file, options),
    );

  program
    .command('restore')
    .description('load a backup into a new home, or into the empty database that DATABASE_URL names')
    .argument('<file>', 'what "backup" wrote, with this version or an older one')
    .option('--json', 'print JSON')
    .action(async (file: string, options: Json) =>
      (await import('./backup/restore.js')).restore(loadEnvironment(), file, options),
    );
}
