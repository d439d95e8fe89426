/** The subcommands for the Watchdog and its incidents. */
import type { Command } from 'commander';
import { loadEnvironment } from '../runtime/environment.js';
import { runAsPart } from './as-part.js';
import type { ListOptions } from './client/lists.js';

const client = async () => (await import('./client/api.js')).createClient(loadEnvironment());
const commands = () => import('./client/watchdog.js');

export function addWatchdogCommands(program: Command): void {
  const watchdog = program
    .command('watchdog')
    .description('run only the Watchdog; or ask it something, or list its incidents')
    .helpCommand(true)
    .action(() => runAsPart(async (env) => (await import('../workers/watchdog/index.js')).startWatchdog(env)));
  watchdog
    .command('ask')
    .description(
      'ask why something happened, or for a change of prompts, rules or policies; "apply" makes one, "undo" takes it back',
    )
    .argument('[text...]', 'the question; read from standard input if left out')
    .option('--json', 'print JSON, one object a line')
    .action(async (words: string[], options: ListOptions) => (await commands()).ask(await client(), words, options));
  watchdog
    .command('incidents')
    .description('list the open incidents; exit 1 if one needs a person')
    .option('--all', 'list the newest, open or not')
    .option('--json', 'print JSON')
    .action(async (options: ListOptions & { all?: boolean }) => (await commands()).incidents(await client(), options));
}
