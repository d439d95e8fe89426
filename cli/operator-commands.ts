/** The subcommands for setting an instance up and looking after it. */
import type { Command } from 'commander';
import { loadEnvironment } from '../runtime/environment.js';
import type { BackupOptions } from './backup/backup.js';

export function addOperatorCommands(program: Command): void {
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
    .action(async (file: string, options: { json?: boolean }) =>
      (await import('./backup/restore.js')).restore(loadEnvironment(), file, options),
    );
}
