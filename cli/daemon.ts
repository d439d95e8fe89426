/** What `super-agent daemon` does before it runs, or in place of running. */
import { inheritedEnvironment } from '../daemon/environment.js';
import { startDaemon } from '../daemon/index.js';
import { join } from '../daemon/join.js';
import { addWorkspaces, ensurePolicy, policyAsWritten, policyFile } from '../daemon/policy/file.js';
import { install, uninstall } from '../daemon/service.js';
import { daemonVariables } from '../daemon/variables.js';
import { describeWorkspaces } from '../daemon/workspaces.js';
import { Refusal } from '../domain/errors.js';
import { type Environment, inHome } from '../runtime/environment.js';
import { privateFolder } from '../runtime/files.js';
import { runPart } from '../runtime/part.js';
import { readCredential } from '../runtime/tokens.js';
import { daemonArguments, ownCommand } from './parts.js';

export interface DaemonOptions {
  workspace?: string[];
  sandbox?: 'off';
  join?: string;
  local?: boolean;
  install?: boolean;
  uninstall?: boolean;
}

export async function daemon(env: Environment, options: DaemonOptions): Promise<void> {
  const { workspace = [], sandbox, join: token = env.SUPER_AGENT_JOIN, local = false } = options;
  const given = describeWorkspaces(workspace).map(({ path }) => path);
  const flags = { workspaces: given, sandboxOff: sandbox === 'off', local };
  if (token) {
    const isNew = await join(env, token);
    ensurePolicy(policyFile(env), { workspaces: given, approvals: 'machine' });
    if (isNew) addWorkspaces(policyFile(env), given);
    // From here on the policy says what the workspaces are, so that taking one out of it has effect.
    const listed = policyAsWritten(policyFile(env)).workspaces.map(({ path }) => path);
    flags.workspaces = given.filter((path) => !listed.includes(path));
  }
  if (!options.install && !options.uninstall)
    return runPart(() => startDaemon(env, flags), env.SUPER_AGENT_DRAIN_SECONDS);

  const credential = readCredential(env);
  if (!credential)
    throw new Refusal(
      'This machine has not joined; add --install to the command that "super-agent machine add" prints.',
    );
  const name = `super-agent-${credential.name}`;
  if (options.uninstall) return console.log(await uninstall(name));
  console.log(
    await install({
      name,
      command: ownCommand('daemon', ...daemonArguments(flags.workspaces, flags.sandboxOff)),
      variables: {
        ...inheritedEnvironment(),
        ...daemonVariables(env, flags.workspaces),
        SUPER_AGENT_HOME: env.SUPER_AGENT_HOME,
      },
      logFile: `${privateFolder(inHome(env, 'logs'))}/daemon.log`,
    }),
  );
}
