import { embeddedPorts } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import { temporalFile } from './temporal-file.js';

/** Temporal cannot notice that `start` has died, so a shell beside it ends their process group when its stdin closes. */
const TIED_TO_STDIN = 'exec 3<&0; (read -r _ <&3; kill 0) & exec "$@"';

/** The dev server has no authentication, so it stays on loopback whatever SUPER_AGENT_HOST says. */
export function temporalCommand(cli: string, env: Environment): string[] {
  const ports = embeddedPorts(env);
  return [
    ...['sh', '-c', TIED_TO_STDIN, 'sh', cli, 'server', 'start-dev', '--log-level', 'warn'],
    ...['--ip', '127.0.0.1', '--port', String(ports.temporal), '--ui-port', String(ports.temporalUi)],
    ...['--namespace', env.TEMPORAL_NAMESPACE, '--db-filename', temporalFile(env)],
    // Temporal would give up for good on a timer or a task that it has failed to store for an hour, as on a full disk.
    ...['--dynamic-config-value', 'history.TaskDLQEnabled=false'],
    // By default it keeps 128,000 workflows in memory, ended ones too, so every person who has written would add to it.
    ...['--dynamic-config-value', 'history.hostLevelCacheMaxSize=1000'],
    // These three multiply the steps per second that one workflow can take.
    ...['--sqlite-pragma', 'journal_mode=WAL'],
    ...['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'],
    ...['--dynamic-config-value', 'system.enableActivityEagerExecution=true'],
  ];
}
