/** A second Super-agent with the person's models and sandbox, and with a home, stores and ports of its own. */
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { policyFile } from '../../../daemon/policy/file.js';
import { policySchema } from '../../../daemon/policy/schema.js';
import { Refusal } from '../../../domain/errors.js';
import type { Settings } from '../../../domain/settings/settings.js';
import { oneLine } from '../../../domain/text.js';
import { parseYaml } from '../../../domain/settings/yaml.js';
import { formatEnvFile, KEYS_FILE, OF_SERVICES, type Variables } from '../../../runtime/env-file.js';
import {
  type Environment,
  inHome,
  parseEnvironment,
  readEnvFile,
  VARIABLE_NAMES,
} from '../../../runtime/environment.js';
import { privateFolder } from '../../../runtime/files.js';
import { requireFreePorts } from '../../../runtime/ports.js';
import { readText } from '../../../runtime/user-files.js';
import { ownCommand } from '../../parts.js';
import { MAX_TOKENS } from './cost.js';

/** The fallbacks are left out, or they would hide a failure of the models that they stand in for. */
const TAKEN_OVER = /^(OPENAI|ANTHROPIC)_|^SUPER_AGENT_((ROUTER|WORKER)_)?(MODEL|API_KEY|BASE_URL)$|^TEMPORAL_CLI$/;
/** Below the range from which the system hands out ports. */
const PORTS = { from: 12_000, to: 20_000, tries: 20 };
/** If this process is killed, the instance's input closes, and a shell beside it ends their process group. */
const TIED_TO_STDIN = 'exec 3<&0; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@"';

export interface Instance {
  env: Environment;
  stop(): Promise<void>;
}

const only = (variables: object, wanted: (name: string) => boolean): Variables =>
  Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value && wanted(name) ? [[name, String(value)]] : [])),
  );

/** All of Super-agent's own variables but the models' are left out: those of channels, stores and addresses. */
export function scratchVariables(real: Environment, given: NodeJS.ProcessEnv, home: string, port: number): Variables {
  const isOurs = (name: string) => VARIABLE_NAMES.includes(name) || OF_SERVICES.test(name);
  return {
    ...only(given, (name) => !isOurs(name)),
    ...only(real, (name) => TAKEN_OVER.test(name)),
    ...(real.TEMPORAL_CLI?.match(/^[^~].*\//) && { TEMPORAL_CLI: resolve(real.TEMPORAL_CLI) }),
    SUPER_AGENT_HOME: home,
    SUPER_AGENT_PORT: String(port),
  };
}

async function withFreePorts(real: Environment, home: string): Promise<Variables> {
  for (let tried = 1; ; tried++) {
    const port = randomInt(PORTS.from, PORTS.to);
    // The real instance's ports stay free even while it is stopped.
    if (Math.abs(port - real.SUPER_AGENT_PORT) < 4) continue;
    const variables = scratchVariables(real, process.env, home, port);
    try {
      await requireFreePorts(parseEnvironment(variables));
      return variables;
    } catch (error) {
      if (!(error instanceof Refusal) || tried >= PORTS.tries) throw error;
    }
  }
}

export function ownersPolicy(real: Environment) {
  return parseYaml(policySchema, existsSync(policyFile(real)) ? readText(policyFile(real)) : '');
}

/** What the owner lets commands read, and no more. The Ticket needs no host, no secret and nobody's approval. */
function scratchPolicy(real: Environment) {
  const { sandbox, read, deny, sockets, env } = ownersPolicy(real);
  const own = [real.SUPER_AGENT_HOME, resolve('.env')].filter((path) => existsSync(path));
  return { sandbox, read, deny: [...deny, ...own], sockets, env, hosts: [], approvals: 'never' };
}

function scratchSettings({ models }: Settings) {
  return {
    models: { ...models, idleTimeout: `${Math.ceil(models.idleTimeout / 1000)}s` },
    limits: { dailyTokens: MAX_TOKENS },
    watchdog: { every: 'off' },
  };
}

export interface InstanceOptions {
  home: string;
  workspace: string;
  sandboxOff: boolean;
  signal: AbortSignal;
}

export async function startInstance(
  real: Environment,
  settings: Settings,
  options: InstanceOptions,
): Promise<Instance> {
  const { home, workspace, sandboxOff, signal } = options;
  const variables = await withFreePorts(real, privateFolder(home));
  const env = parseEnvironment(variables);
  const settingsFile = join(home, 'settings.yaml');
  writeFileSync(settingsFile, stringify(scratchSettings(settings)));
  writeFileSync(policyFile(env), stringify(scratchPolicy(real)));
  // An error about a key gives other advice if the first run has saved that key.
  const saved = only(readEnvFile(inHome(real, KEYS_FILE)), (name) => name.startsWith('OPENAI_'));
  writeFileSync(inHome(env, KEYS_FILE), formatEnvFile(saved), { mode: 0o600 });

  const flags = ['--no-watchdog', '--config', settingsFile, '--workspace', workspace];
  const command = ownCommand('start', ...flags, ...(sandboxOff ? ['--sandbox', 'off'] : []));
  // In its own home it finds no `.env`.
  const child = spawn('sh', ['-c', TIED_TO_STDIN, 'sh', ...command], { cwd: home, env: variables, detached: true });
  const exited = once(child, 'exit');
  async function stop(): Promise<void> {
    child.kill('SIGTERM');
    await exited;
  }

  let [printed, errors] = ['', ''];
  child.stderr.setEncoding('utf8').on('data', (text: string) => (errors = (errors + text).slice(-1000)));
  const running = new Promise<void>((resolve) =>
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      printed = (printed + text).slice(-10_000);
      if (printed.includes('Super-agent is running')) resolve();
    }),
  );
  const ended = once(child, 'close', { signal }).then(() => {
    throw new Refusal(`It did not start: ${oneLine(errors, 1000)}`);
  });
  try {
    await Promise.race([running, ended]);
    return { env, stop };
  } catch (error) {
    await stop();
    signal.throwIfAborted();
    throw error;
  }
}
