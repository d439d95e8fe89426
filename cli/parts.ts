/** The processes that `start` runs, and what each may know. */
import { inheritedEnvironment } from '../daemon/environment.js';
import { daemonVariables } from '../daemon/variables.js';
import type { Environment } from '../runtime/environment.js';
import { built } from '../runtime/installation.js';
import { temporalCommand } from './embedded/temporal.js';
import type { PartSpec } from './supervisor.js';

const MAIN = built('cli/main.js');

export interface Plan {
  env: Environment;
  workspaces: string[];
  sandboxOff: boolean;
  settingsFile?: string;
  /** A person has started it, so a new instance gets the settings of a first run even if it has its model already. */
  firstRun?: boolean;
  /** Absent when TEMPORAL_ADDRESS names a server. */
  temporalCli?: string;
  /** An environment entry that all the parts carry, by which the next `start` finds any that are left. */
  mark: Record<string, string>;
}

export const ownCommand = (...args: string[]): string[] => [process.execPath, MAIN, ...args];

/** By default each heap keeps 48 MB for new objects, which the parts have no use for. */
const SMALL_HEAP = '--max-semi-space-size=2';

/** Optimising WebAssembly, such as PGlite and the HTTP parser of `fetch`, costs more time and memory than it saves. */
const PLAIN_WASM = '--liftoff-only';

/** Node's own flags go to the parts too, as they would to a fork. */
const partCommand = (...args: string[]): string[] => [
  process.execPath,
  SMALL_HEAP,
  PLAIN_WASM,
  ...process.execArgv,
  MAIN,
  ...args,
];

export const daemonArguments = (workspaces: string[], sandboxOff: boolean): string[] => [
  ...workspaces.flatMap((folder) => ['--workspace', folder]),
  ...(sandboxOff ? ['--sandbox', 'off'] : []),
];

function variables(env: Environment, wanted: RegExp): Record<string, string> {
  const entries = Object.entries(env).filter(([name, value]) => value !== undefined && wanted.test(name));
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

/** The environment of the parts that have no use for secrets. A command can read its ancestors' environment, so the daemon is one. */
export function plainEnvironment({ env, mark }: Plan): Record<string, string> {
  return {
    ...inheritedEnvironment(),
    ...mark,
    ...variables(env, /^SUPER_AGENT_(HOME|LOG)$/),
  };
}

function fullEnvironment({ env, mark }: Plan): NodeJS.ProcessEnv {
  // What was resolved here wins, also where it leaves a variable unset.
  const others = Object.entries(process.env).filter(([name]) => !(name in env));
  return { ...Object.fromEntries(others), ...mark, ...variables(env, /./) };
}

/** The Watchdog starts once the other parts are ready, which it would otherwise slow down and then find fault with. */
export function watchdogOf(plan: Plan): PartSpec {
  return { name: 'watchdog', command: partCommand('watchdog'), env: fullEnvironment(plan), usesIpc: true };
}

export function partsOf(plan: Plan): PartSpec[] {
  const { env, workspaces, sandboxOff, settingsFile, temporalCli } = plan;
  const plain = plainEnvironment(plan);
  const full = fullEnvironment(plan);

  const parts: PartSpec[] = [
    {
      name: 'api',
      command: partCommand(
        'api',
        ...(settingsFile ? ['--config', settingsFile] : []),
        ...(plan.firstRun ? ['--first-run'] : []),
      ),
      env: full,
      usesIpc: true,
    },
    { name: 'worker', command: partCommand('worker'), env: full, usesIpc: true },
    {
      name: 'daemon',
      command: partCommand('daemon', '--local', ...daemonArguments(workspaces, sandboxOff)),
      env: { ...plain, ...daemonVariables(env, workspaces) },
      usesIpc: true,
    },
  ];
  if (!env.DATABASE_URL)
    parts.unshift({ name: 'database', command: partCommand('database'), env: plain, usesIpc: true });
  if (temporalCli)
    parts.unshift({ name: 'temporal', command: temporalCommand(temporalCli, env), env: plain, usesIpc: false });
  return parts;
}
