/** Installs the daemon as a systemd user unit or a launchd agent. */
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { Refusal } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';

export interface Service {
  name: string;
  command: string[];
  variables: Record<string, string>;
  logFile: string;
}

/**
 * The unit restarts the daemon only on failure, because a clean exit means that the machine was revoked. It stops only
 * the daemon's own process, because Jobs must outlive it.
 */
export function systemdUnit({ name, command, variables }: Service): string {
  const quote = (text: string) => JSON.stringify(text).replaceAll('%', '%%');
  return [
    ...['[Unit]', `Description=${name}`, 'StartLimitIntervalSec=0', '', '[Service]'],
    `ExecStart=${command.map((word) => quote(word).replaceAll('$', () => '$$')).join(' ')}`,
    ...Object.entries(variables).map((entry) => `Environment=${quote(entry.join('='))}`),
    ...['Restart=on-failure', 'RestartSec=5', 'KillMode=process', '', '[Install]', 'WantedBy=default.target', ''],
  ].join('\n');
}

export function launchdAgent({ name, command, variables, logFile }: Service): string {
  const tag = (element: string, text: string) =>
    `<${element}>${text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`)}</${element}>`;
  const dict = (entries: Record<string, string>) =>
    `<dict>\n${Object.entries(entries)
      .map(([key, value]) => `${tag('key', key)}${value}\n`)
      .join('')}</dict>`;
  const body = dict({
    Label: tag('string', name),
    ProgramArguments: `<array>${command.map((word) => tag('string', word)).join('')}</array>`,
    EnvironmentVariables: dict(
      Object.fromEntries(Object.entries(variables).map(([key, value]) => [key, tag('string', value)])),
    ),
    RunAtLoad: '<true/>',
    KeepAlive: dict({ SuccessfulExit: '<false/>' }),
    AbandonProcessGroup: '<true/>',
    StandardOutPath: tag('string', logFile),
    StandardErrorPath: tag('string', logFile),
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<plist version="1.0">\n${body}\n</plist>\n`;
}

function managerOf(name: string) {
  if (process.platform === 'darwin') {
    const file = join(homedir(), 'Library', 'LaunchAgents', `${name}.plist`);
    const domain = `gui/${userInfo().uid}`;
    return {
      file,
      render: launchdAgent,
      start: [['launchctl', 'bootstrap', domain, file]],
      stop: ['launchctl', 'bootout', domain, file],
    };
  }
  const systemctl = (...args: string[]) => ['systemctl', '--user', ...args];
  return {
    file: join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd', 'user', `${name}.service`),
    render: systemdUnit,
    start: [systemctl('daemon-reload'), systemctl('enable', '--now', name)],
    stop: systemctl('disable', '--now', name),
  };
}

/** Returns what went wrong, if anything did. */
async function run([program = '', ...args]: string[]): Promise<string | undefined> {
  const { failed, stderr, shortMessage = '' } = await execa(program, args, { reject: false });
  return failed ? `"${program} ${args.join(' ')}" failed (${oneLine(stderr || shortMessage, 200)})` : undefined;
}

export async function uninstall(name: string): Promise<string> {
  const { file, stop } = managerOf(name);
  if (!existsSync(file)) return `There is no ${file}, so nothing was removed.`;
  const problem = await run(stop);
  rmSync(file);
  return problem ? `Removed ${file}, but ${problem}.` : `Stopped the daemon, and removed ${file}.`;
}

export async function install(service: Service): Promise<string> {
  const { file, render, start } = managerOf(service.name);
  await uninstall(service.name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, render(service), { mode: 0o600 });
  for (const command of start) {
    const problem = await run(command);
    if (problem)
      throw new Refusal(`Wrote ${file}, but ${problem}; without a service manager, run "super-agent daemon" yourself.`);
  }
  return `The daemon is running, and starts whenever you log in: see ${file}.`;
}
