import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePorts, Process, unprivileged } from './processes.js';

/** A real PostgreSQL server of the test's own, on loopback, not yet started. */
export async function createPostgres(settings: string[] = []) {
  const bin = process.env.TEST_POSTGRES_BIN;
  if (!bin) throw new Error('This suite needs PostgreSQL: install it, and put initdb on the PATH.');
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
      new Process(
        [
          join(bin, 'postgres'),
          '-D',
          folder,
          '-h',
          '127.0.0.1',
          '-p',
          String(port),
          '-k',
          '',
          ...settings.flatMap((setting) => ['-c', setting]),
        ],
        options,
      ),
    remove: () => rmSync(folder, { recursive: true }),
  };
}

export async function startPostgres(settings?: string[]) {
  const { url, spawn, remove } = await createPostgres(settings);
  async function launch(): Promise<Process> {
    const started = spawn();
    await started.printed('ready to accept connections');
    return started;
  }
  let server = await launch();

  return {
    url,
    pid: () => server.child.pid!,
    /** With no checkpoint and no goodbye, so that the next start has to recover. */
    crash: () => server.stop('SIGQUIT'),
    recover: async () => void (server = await launch()),
    async close() {
      await server.stop('SIGINT');
      remove();
    },
  };
}
