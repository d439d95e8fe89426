import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePorts, Process, unprivileged } from './processes.js';

const DEBIAN = '/usr/lib/postgresql';

function binFolder(): string {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  const found = [...process.env.PATH!.split(delimiter), ...debian].find((folder) => existsSync(join(folder, 'initdb')));
  if (!found) throw new Error('This suite needs PostgreSQL: install it, and put initdb on the PATH.');
  return found;
}

/** A real PostgreSQL server of the test's own, on loopback, not yet started. */
export async function createPostgres() {
  const bin = binFolder();
  const folder = mkdtempSync(join(tmpdir(), 'sa-pg-'));
  const user = unprivileged(folder);
  const options = { cwd: folder, env: { PATH: process.env.PATH }, ...user };
  execFileSync(
    join(bin, 'initdb'),
    ['-D', folder, '-U', 'agent', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'],
    options,
  );

  const port = await freePorts();
  return {
    url: `postgres://agent@127.0.0.1:${port}/postgres`,
    spawn: () =>
      new Process([join(bin, 'postgres'), '-D', folder, '-h', '127.0.0.1', '-p', String(port), '-k', ''], options),
    remove: () => rmSync(folder, { recursive: true }),
  };
}

export async function startPostgres() {
  const { url, spawn, remove } = await createPostgres();
  async function launch(): Promise<Process> {
    const started = spawn();
    await started.printed('ready to accept connections');
    return started;
  }
  let server = await launch();

  return {
    url,
    /** With no checkpoint and no goodbye, so that the next start has to recover. */
    crash: () => server.stop('SIGQUIT'),
    recover: async () => void (server = await launch()),
    async close() {
      await server.stop('SIGINT');
      remove();
    },
  };
}
