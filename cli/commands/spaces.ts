import type { Command } from 'commander';
import { Refusal } from '../../domain/errors.js';
import { loadEnvironment } from '../../runtime/environment.js';
import type { BackupOptions } from '../backup/backup.js';
import type { OutputOptions } from '../client/output.js';

/** These commands concern the whole instance or this computer. They ignore SUPER_AGENT_SPACE, which may be set for others. */
const IN_NO_SPACE =
  /^(start|init|config|backup|restore|schema|slack-app|space|api|worker|daemon|database|host|registry)( |$)|^watchdog$/;

const spaces = () => import('../client/spaces.js');
const client = async () => (await import('../client/api.js')).createClient(loadEnvironment());

const fullNameOf = ({ parent }: Command, name: string): string =>
  parent?.parent ? fullNameOf(parent, `${parent.name()} ${name}`) : name;

export function addSpaceOption(program: Command): void {
  program
    .option('--space <name>', 'the space to work in, if you are in several (or set SUPER_AGENT_SPACE)')
    .hook('preAction', (_program, command) => {
      const space = program.opts<{ space?: string }>().space?.trim();
      if (space === undefined) return;
      const name = fullNameOf(command, command.name());
      const instead = name === 'backup' ? 'use "super-agent space export" for one' : 'leave --space out';
      if (IN_NO_SPACE.test(name)) throw new Refusal(`"${name}" does not work within a space; ${instead}.`);
      if (space === '') throw new Refusal('--space needs a name; "super-agent space list" shows yours.');
      process.env.SUPER_AGENT_SPACE = space;
    });
}

export function addSpaceCommands(program: Command): void {
  const space = program.command('space').description('list, export and delete spaces, if settings have any');
  space
    .command('list', { isDefault: true })
    .description('list your spaces and their members')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await spaces()).listSpaces(await client(), options));
  space
    .command('export')
    .description('write one space to a file that "restore" opens as an instance of its own; run it on the server')
    .argument('<name>')
    .argument('[file]', 'a new file; by default one in this folder, named after the space and the time')
    .option('--database-only', "for the first space, leave out the local machine's policy, skills and folders")
    .option('--json', 'print JSON')
    .action(async (name: string, file: string | undefined, options: BackupOptions) =>
      (await import('../backup/backup.js')).backUpSpace(loadEnvironment(), name, file, options),
    );
  space
    .command('delete')
    .description('stop and delete all of a space that has been taken out of settings')
    .argument('<name>')
    .option('--yes', 'do not ask for confirmation')
    .option('--json', 'print the outcome as JSON')
    .action(async (name: string, options: OutputOptions & { yes?: boolean }) =>
      (await spaces()).deleteSpace(await client(), name, options),
    );
}
