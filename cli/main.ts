/** The super-agent command. Each subcommand loads only its own code, so that every process stays small. */
import { Argument, Command, Option } from 'commander';
import { Refusal } from '../domain/errors.js';
import { apiUrl, loadEnvironment, userPath } from '../runtime/environment.js';
import type { PartMessage } from '../runtime/part.js';
import { partEnvironment, runAsPart } from './as-part.js';
import type { SendOptions } from './client/commands.js';
import type { ListOptions } from './client/lists.js';
import type { DaemonOptions } from './daemon.js';
import { groupHelp } from './help-groups.js';
import { addOperatorCommands } from './operator-commands.js';
import { addTicketCommands } from './ticket-commands.js';
import { addTrustCommands } from './trust-commands.js';
import { addWatchdogCommands } from './watchdog-commands.js';

const workspaceOption = () =>
  new Option('--workspace <dir>', 'a repository or folder to work on (repeatable)').argParser(
    (dir, dirs: string[] = []) => [...dirs, userPath(dir)],
  );
const configOption = () =>
  new Option('--config <file>', 'settings in YAML, applied again whenever the file is saved').argParser((file) =>
    userPath(file),
  );
const sandboxOption = () =>
  new Option('--sandbox <mode>', 'off: run commands with your own rights, and without asking').choices(['off']);

const client = async () => (await import('./client/api.js')).createClient(loadEnvironment());
const commands = () => import('./client/commands.js');
const lists = () => import('./client/lists.js');

const program = new Command('super-agent')
  .description('One always-on colleague for a team.')
  .showHelpAfterError('(add --help for the options)');

program
  .command('start')
  .description('run everything on this machine')
  .addOption(workspaceOption())
  .addOption(configOption())
  .addOption(sandboxOption())
  .option('--no-watchdog', 'leave the Watchdog out, because it runs on another host')
  .addOption(
    new Option('--demo', 'play a short story on a sample repository, with a scripted model').conflicts([
      'workspace',
      'config',
    ]),
  )
  .action(
    async ({
      workspace = [],
      config,
      sandbox,
      demo = false,
      watchdog,
    }: {
      workspace?: string[];
      config?: string;
      sandbox?: 'off';
      demo?: boolean;
      watchdog: boolean;
    }) => {
      await (
        await import('./start.js')
      ).start(loadEnvironment(), {
        workspaces: workspace,
        sandboxOff: sandbox === 'off',
        settingsFile: config,
        demo,
        watchdog,
      });
      process.exit();
    },
  );

program
  .command('open')
  .description('print a short-lived link that signs in to the dashboard')
  .argument('[person]', "a member to make it for, with the instance's token; yourself by default")
  .option('--json', 'print JSON')
  .action(async (person: string | undefined, { json }: ListOptions) =>
    (await import('./client/open.js')).printSignInLink(await client(), person, json),
  );

program
  .command('chat')
  .description('talk to it, on any number of topics at once')
  .action(async () => (await import('./client/chat.js')).chat(await client()));

program
  .command('send')
  .description('send one message')
  .argument('[text...]', 'the message; read from standard input if left out')
  .option('--thread <key>', 'reply in a Thread: its thr_… id, or a key of your own')
  .option('--author <name>', 'speak for a person named in settings')
  .option('--id <key>', 'a key of your own; the same key again sends nothing new')
  .option('--image <file>', 'attach an image (repeatable)', (file, files: string[] = []) => [...files, file])
  .option('--overheard', 'say it in front of the agent, and not to it')
  .option('--wait', 'print the replies until the work has ended or asks a question; exit 1 if it failed')
  .option('--json', 'print JSON, one object a line')
  .action(async (words: string[], options: SendOptions) => (await commands()).send(await client(), words, options));

program
  .command('tickets')
  .description('list the open Tickets')
  .option('--all', 'include those that have ended')
  .option('--json', 'print JSON')
  .action(async (options: { all?: boolean; json?: boolean }) => (await lists()).listTickets(await client(), options));

program
  .command('triggers')
  .description('show what became of the newest Triggers, and why')
  .addOption(
    new Option('--kind <kind>', 'only those of one kind').choices(['request', 'candidate', 'ignored', 'report']),
  )
  .option('--policy <name>', 'only those to which a policy applied')
  .option('--json', 'print JSON')
  .action(async (options: ListOptions) => (await lists()).triggers(await client(), options));

program
  .command('search')
  .description('search all messages, ended Tickets and memories')
  .argument('<words...>')
  .option('--json', 'print JSON')
  .action(async (words: string[], options: ListOptions) => (await lists()).search(await client(), words, options));

program
  .command('memories')
  .description('list what it remembers')
  .option('--forget <id>', 'delete one')
  .option('--json', 'print JSON')
  .action(async (options: ListOptions) => (await lists()).memories(await client(), options));

program
  .command('routines')
  .description('list the reminders and routines')
  .option('--cancel <id>', 'cancel one')
  .option('--json', 'print JSON')
  .action(async (options: ListOptions) => (await lists()).routines(await client(), options));

program
  .command('channels')
  .description('show the health of every channel; exit 1 if one has a problem')
  .option('--json', 'print JSON')
  .action(async (options: ListOptions) => (await lists()).channels(await client(), options));

program
  .command('slack-app')
  .description('print the link that creates the Slack app')
  .option('--name <name>', "the app's name", 'super-agent')
  .option('--url <address>', "this server's public address, to use the Events API in place of Socket Mode")
  .action(async ({ name, url }: { name: string; url?: string }) =>
    console.log((await import('../channels/slack/manifest.js')).creationLink(name, url)),
  );

program
  .command('schema')
  .description("print the settings' JSON Schema, or the API's OpenAPI document")
  .addArgument(new Argument('<what>').choices(['settings', 'api']))
  .action(async (what: 'settings' | 'api') => {
    const document =
      what === 'api'
        ? (await import('../api/openapi.js')).openApiDocument(apiUrl(loadEnvironment()))
        : (await import('../domain/settings-json-schema.js')).settingsJsonSchema();
    console.log(JSON.stringify(document, null, 2));
  });

addOperatorCommands(program);
addTicketCommands(program);
addTrustCommands(program);
addWatchdogCommands(program);

program
  .command('api')
  .description('run only the HTTP API')
  .addOption(configOption())
  .action(({ config }: { config?: string }) =>
    runAsPart(async (env) => (await import('../api/index.js')).startApi(env, config)),
  );

program
  .command('worker')
  .description('run only a Temporal worker, for the Router and the Tickets')
  .action(() => runAsPart(async (env) => (await import('../workers/server.js')).startWorker(env)));

program
  .command('daemon')
  .description('run only the daemon, which runs commands on this machine')
  .addOption(workspaceOption())
  .addOption(sandboxOption())
  .option('--join <token>', 'join a server first, with what "machine add" printed')
  .option('--local', "be the server's own machine, with the credential that the API leaves in the home")
  .option('--install', 'run it as a systemd user unit or a launchd agent, from now on')
  .addOption(new Option('--uninstall', 'stop and remove that').conflicts('install'))
  .action(async (options: DaemonOptions) => (await import('./daemon.js')).daemon(await partEnvironment(), options));

program
  .command('database', { hidden: true })
  .description('run only the embedded database, as start does')
  .option('--create', 'create it and exit')
  .action(async ({ create }: { create?: boolean }) => {
    const { createDatabase, startDatabase } = await import('./embedded/database.js');
    await (create ? createDatabase(loadEnvironment()) : runAsPart(startDatabase));
  });

groupHelp(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error(error.message);
  if (process.connected) process.send?.({ refusal: error.message } satisfies PartMessage, () => process.exit(1));
  else process.exit(1);
}
