/** A partial clone lacks objects until they are needed. The person's own git fetches them, as it would for the person. */
import { Refusal } from '../../domain/errors.js';
import type { Disk } from '../disk.js';
import { asOwner, git } from './git.js';
import { withMutex } from '../mutexes.js';
import { borrowObjects } from './borrow.js';
import type { Clone } from './clone.js';
import { type Config, configOf } from './settings.js';

/** The remote from which a repository gets what it lacks, if it is a partial clone. */
export function promisorOf(config: Config): string | undefined {
  const named = Object.entries(config).flatMap(([key, value]) =>
    value === 'true' ? (/^remote\.(.+)\.promisor$/.exec(key)?.[1] ?? []) : [],
  );
  return named[0] ?? config['extensions.partialclone'];
}

/** Git fetches nothing that the source has already, and the clone then borrows what has arrived. */
export async function fetchObjects(disk: Disk, clone: Clone, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const { source } = clone;
  const remote = promisorOf(await configOf(source));
  if (!remote) throw new Refusal(`${source} has no remote from which to fetch the objects that it lacks`);
  const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--recurse-submodules=no', '--filter=blob:none'];
  const args = ['-c', 'fetch.negotiationAlgorithm=noop', 'fetch', ...options, '--stdin', '--', remote];
  await withMutex(`fetch in ${source}`, () => git(source, args, asOwner(), ids.join('\n')));
  await borrowObjects(disk, clone);
}
