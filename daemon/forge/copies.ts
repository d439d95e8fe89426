/** One bare copy of each repository, from which all Tickets' clones borrow. Only the daemon writes to it. */
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { privateFolder } from '../../runtime/files.js';
import type { CallContext } from '../call-context.js';
import type { Disk } from '../disk.js';
import { requireRepoAllowed } from '../policy/checks.js';
import { git, PLAIN_GIT } from '../repository/git.js';
import { withMutex } from '../mutexes.js';
import { withForge } from './relay.js';

export const copyOf = (disk: Disk, repo: string): string => join(disk.home, 'repos', `${repo}.git`);

/** Removes the lock files that a killed git has left. The caller holds the copy's mutex, so no git is running in it. */
function removeLocks(copy: string): void {
  const refs = readdirSync(join(copy, 'refs'), { recursive: true, encoding: 'utf8' }).map((name) => join('refs', name));
  for (const name of [...readdirSync(copy), ...refs]) if (name.endsWith('.lock')) rmSync(join(copy, name));
}

/**
 * Makes the copy, or brings it up to date. Each step can be repeated, so a half-made copy is simply finished. `host` is
 * the one that a submodule's address names: the gateway refuses any but the forge's.
 */
export function updateCopy(
  context: CallContext,
  call: string,
  repo: string,
  pull?: number,
  host?: string,
): Promise<string> {
  requireRepoAllowed(context.policy(), repo);
  const copy = copyOf(context.disk, repo);
  return withMutex(copy, async () => {
    privateFolder(join(copy, 'refs'));
    removeLocks(copy);
    await git(copy, ['init', '--quiet', '--bare', '--template='], PLAIN_GIT);
    await withForge(context, call, { name: repo, host }, async (env) => {
      const refs = ['heads/*', 'tags/*', ...(pull ? [`pull/${pull}/head`] : [])].map(
        (ref) => `+refs/${ref}:refs/${ref}`,
      );
      await git(copy, ['fetch', '--quiet', '--prune', '--no-write-fetch-head', 'forge', ...refs], env);
      const [, main] =
        /^ref: (refs\/heads\/\S+)\tHEAD$/m.exec(await git(copy, ['ls-remote', '--symref', 'forge', 'HEAD'], env)) ?? [];
      if (main) await git(copy, ['symbolic-ref', 'HEAD', main]);
    });
    return copy;
  });
}
