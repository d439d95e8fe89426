/**
 * The process that owns one Job: `node runner.js <folder>`. It is detached from the daemon, so the command, its log
 * and its time limit all outlive the daemon and the server. It starts for every command, so it imports little.
 */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, existsSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobEnding } from '../../domain/call-results.js';
import type { Secrets } from '../../domain/secrets.js';
import { readRecord, syncPath, writeRecord } from '../../runtime/files.js';
import { endMarked, signalProcess, TERM_GRACE_MS } from '../../runtime/marked-processes.js';
import { withoutOwnersCaches } from '../environment.js';
import type { Confinement } from '../sandbox/confine.js';
import {
  CLOSE_STDIN_SIGNAL,
  jobFiles,
  type JobSpec,
  MARK_VARIABLE,
  SECRETS_VARIABLE,
  type StopReason,
} from './folder.js';
import { LogWriter } from './log-writer.js';
import { redactingStream } from './redacting.js';

const FLOOD_BYTES = 2 ** 30;
/** How long after the shell's exit its output may stay open before that counts as something left running. */
const DRAIN_MS = 200;
const LEFTOVER_POLL_MS = 250;

const folder = process.argv[2]!;
const files = jobFiles(folder);
const spec = readRecord<JobSpec>(files.spec)!;
const stopReason = () => readRecord<StopReason>(files.stop);

const { [SECRETS_VARIABLE]: given = '{}', ...inherited } = process.env;
const secrets = JSON.parse(given) as Secrets;
const mark = { [MARK_VARIABLE]: spec.mark };

async function prepareSandbox(confinement: Confinement) {
  // The proxy's helpers must end with the Job too.
  delete process.env[SECRETS_VARIABLE];
  Object.assign(process.env, mark);
  const { confine } = await import('../sandbox/confine.js');
  return confine(files.command, confinement, secrets);
}

// If this fails, the runner ends and the command has not been started.
const sandbox = spec.confinement && (await prepareSandbox(spec.confinement));

/** Real pipes: Node's own are sockets, on which `echo > /dev/stderr` fails. Both streams share one, to keep their order. */
function openPipe(path: string): { read: number; write: number } {
  rmSync(path, { force: true });
  execFileSync('mkfifo', ['-m', '600', path]);
  return { read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), write: openSync(path, constants.O_WRONLY) };
}

const output = openPipe(files.stdout);
// Otherwise stdin is empty, so that a command which reads it by surprise gets on with it.
const input = spec.interactive ? openPipe(files.stdin) : undefined;
let inputOpen = input !== undefined;
let cutShort: JobEnding['how'] | undefined;
let killed: Promise<void> | undefined;

// The handlers are in place before the daemon can learn this process's id.
process.on('SIGTERM', () => kill(stopReason() ?? 'shutdown'));
process.on(CLOSE_STDIN_SIGNAL, () => {
  if (input && inputOpen) closeSync(input.write);
  inputOpen = false;
});
writeFileSync(files.started, String(process.pid), { flag: 'wx', flush: true });
syncPath(folder);

if (existsSync(files.stop)) {
  writeRecord(files.ending, { how: stopReason() });
  await sandbox?.close();
  process.exit();
}

const shell = spawn('bash', sandbox?.args ?? [files.command], {
  cwd: spec.cwd,
  env: { ...(sandbox ? withoutOwnersCaches(inherited) : inherited), ...spec.variables, ...mark },
  stdio: [input?.read ?? 'ignore', output.write, output.write],
  detached: true,
});
closeSync(output.write);
if (input) closeSync(input.read);

const signalGroup = (signal: NodeJS.Signals | 0) => shell.pid !== undefined && signalProcess(-shell.pid, signal);

/** The group catches processes that cleared their environment, and the mark those that left the group. */
function kill(how: JobEnding['how']): void {
  cutShort ??= how;
  killed ??= (async () => {
    signalGroup('SIGTERM');
    await Promise.all([
      endMarked(`${MARK_VARIABLE}=${spec.mark}`),
      sleep(TERM_GRACE_MS).then(() => signalGroup('SIGKILL')),
    ]);
  })();
}

const log = new LogWriter(files);
const redact = redactingStream(secrets);
const pipe = new Socket({ fd: output.read, writable: false });
pipe.on('data', (chunk: Buffer) => {
  log.write(redact(chunk));
  if (log.totalBytes > FLOOD_BYTES) kill('flood');
});
const drained = once(pipe, 'close').then(() => log.write(redact(Buffer.alloc(0), true)));
setTimeout(() => kill('timeout'), spec.timeLimitMs);

const [code, signal] = (await once(shell, 'exit').catch((error: Error) => {
  log.write(Buffer.from(`bash could not be started in ${spec.cwd}: ${error.message}\n`));
  return [127, null];
})) as [number | null, string | null];
await Promise.race([drained, sleep(DRAIN_MS)]);
await killed;
log.flush();

// In Linux's sandbox nothing outlives the command.
const leftRunning = () => !killed && !(sandbox && process.platform === 'linux') && (!pipe.closed || signalGroup(0));
const how = cutShort ?? stopReason() ?? (signal ? 'killed' : 'exited');
writeRecord(files.ending, {
  how,
  code: code ?? undefined,
  signal: signal ?? undefined,
  leftRunning: leftRunning(),
  blocked: sandbox?.blockedHosts(),
} satisfies JobEnding);

// What the command left behind, such as a server, keeps its log and stays under the time limit.
while (leftRunning()) await sleep(LEFTOVER_POLL_MS);
await killed;
log.flush();
await sandbox?.close();
process.exit();
