import { type Command, Option } from 'commander';
import { loadEnvironment } from '../../runtime/environment.js';
import { userPath } from '../../runtime/user-files.js';
import type { OutputOptions } from '../client/output.js';
import type { DoctorOptions } from '../doctor/index.js';
import { configOption, sandboxOption, workspaceOption } from './shared.js';

interface StartFlags {
  workspace?: string[];
  config?: string;
  sandbox?: 'off';
  demo?: boolean;
  watchdog: boolean;
}

export function addStartingCommands(program: Command): void {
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
    .action(async ({ workspace = [], config, sandbox, demo = false, watchdog }: StartFlags) => {
      const { start } = await import('../start.js');
      await start(loadEnvironment(), {
        workspaces: workspace,
        sandboxOff: sandbox === 'off',
        settingsFile: config,
        demo,
        watchdog,
      });
      process.exit();
    });

  program
    .command('init')
    .description('choose a model and a folder, connect channels and turn on policies, by answering questions')
    .action(async () => {
      await (await import('../setup/init.js')).init(loadEnvironment());
      process.exit();
    });

  program
    .command('open')
    .description('print a short-lived link that signs in to the dashboard')
    .argument('[person]', "a member to make it for, with the instance's token; yourself by default")
    .option('--json', 'print JSON')
    .action(async (person: string | undefined, { json }: OutputOptions) =>
      (await import('../client/open.js')).printSignInLink(loadEnvironment(), person, json),
    );

  program
    .command('doctor')
    .description('check everything, and print what is wrong and how to mend it; exit 1 if anything is')
    .option('--wait <duration>', 'how long the checks may take, such as 30s (3s; with --live, 10m)')
    .option('--live', 'run one small real Ticket and try each channel; says first what that will cost')
    .option('--yes', 'with --live: agree to the cost without being asked')
    .option('--config <file>', 'with --live: these settings in place of the stored ones', (file) => userPath(file))
    .addOption(sandboxOption())
    .option('--json', 'print JSON')
    .action(async (options: DoctorOptions) => (await import('../doctor/index.js')).doctor(options));

  program
    .command('status')
    .description('show how it is doing; exit 1 unless a message would be handled now')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await import('../client/status.js')).status(loadEnvironment(), options));
}
