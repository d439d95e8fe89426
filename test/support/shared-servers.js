// The global set-up of the test suites. It starts one Temporal and one PostgreSQL, in which each instance gets a
// namespace and a database of its own (see shared.ts).
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import setUp from './global-setup.js';

/** A shell beside the server interrupts it when its stdin closes, so it ends with jest even if jest is killed. */
const TIED_TO_STDIN = 'exec 3<&0; (read -r _ <&3; kill -INT $$) & exec "$@"';

/** Resolves, with a function that stops the server, once the server has printed `readyText`. */
async function startServer(command, options, readyText) {
  const server = spawn('sh', ['-c', TIED_TO_STDIN, 'sh', ...command], options);
  const exited = once(server, 'exit');
  let output = '';
  await new Promise((resolve, reject) => {
    void exited.then(() => reject(new Error(`${command[0]} ended before it was ready:\n${output}`)));
    for (const stream of [server.stdout, server.stderr])
      stream.on('data', (text) => output.includes(readyText) || ((output += text).includes(readyText) && resolve()));
  });
  return async () => {
    server.stdin.end();
    await exited;
  };
}

async function unusedPort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

const TEMPORAL_SETTINGS = [
  // The embedded server has these two as well.
  'history.transferProcessorMaxPollRPS=1000',
  'system.enableActivityEagerExecution=true',
];

async function startTemporal() {
  const [port, httpPort] = await Promise.all([unusedPort(), unusedPort()]);
  process.env.TEST_TEMPORAL_API = `http://127.0.0.1:${httpPort}/api/v1`;
  process.env.TEST_TEMPORAL_ADDRESS = `127.0.0.1:${port}`;
  return startServer(
    [
      ...[process.env.TEST_TEMPORAL_CLI, 'server', 'start-dev', '--headless', '--log-level', 'error'],
      ...['--ip', '127.0.0.1', '--port', String(port), '--http-port', String(httpPort)],
      // A file costs no more than memory, where some versions of the server lose their tables when a request is cancelled.
      ...['--db-filename', join(process.env.TEST_ROOT, 'shared-temporal.db')],
      ...['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=OFF'],
      ...TEMPORAL_SETTINGS.flatMap((setting) => ['--dynamic-config-value', setting]),
    ],
    // Tests have more memory to spare than processor time.
    { env: { PATH: process.env.PATH, HOME: process.env.TEST_ROOT, GOGC: '400' } },
    'Server:',
  );
}

/** The data is thrown away, so nothing waits for the disk. The suites that crash PostgreSQL start their own. */
const POSTGRES_SETTINGS = ['fsync=off', 'full_page_writes=off', 'max_connections=300', 'listen_addresses='];

async function startPostgres(bin) {
  const folder = mkdtempSync(join(tmpdir(), 'sa-pg-'));
  const options = { cwd: folder, env: { PATH: process.env.PATH } };
  // PostgreSQL refuses to run as root.
  if (process.getuid() === 0) {
    [options.uid, options.gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
    chownSync(folder, options.uid, options.gid);
  }
  const cluster = ['-D', folder, '-U', 'agent', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(join(bin, 'initdb'), cluster, options);
  process.env.TEST_POSTGRES_FOLDER = folder;
  const stop = await startServer(
    [join(bin, 'postgres'), '-D', folder, '-k', folder, ...POSTGRES_SETTINGS.flatMap((setting) => ['-c', setting])],
    options,
    'ready to accept connections',
  );
  return async () => {
    await stop();
    rmSync(folder, { recursive: true });
  };
}

/** TEST_DATABASE insists on one kind of database. Without it, PostgreSQL is used where it is installed. */
function usesPostgres() {
  const { TEST_DATABASE: wanted, TEST_POSTGRES_BIN: bin } = process.env;
  if (!wanted) return bin !== '';
  if (!['postgres', 'embedded'].includes(wanted))
    throw new Error(`TEST_DATABASE is "${wanted}"; set it to postgres or embedded, or unset it.`);
  if (wanted === 'postgres' && !bin)
    throw new Error('TEST_DATABASE asks for PostgreSQL: install it, and put initdb on the PATH.');
  return wanted === 'postgres';
}

export default async function startSharedServers() {
  await setUp();
  const postgres = usesPostgres() ? [process.env.TEST_POSTGRES_BIN] : [];
  globalThis.sharedServerStops = await Promise.all([startTemporal(), ...postgres.map(startPostgres)]);
}
