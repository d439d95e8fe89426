/** The owner's uncommitted changes, as a patch. Their checkout, index and objects stay as they are. */
import { cpSync, existsSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Refusal } from '../../domain/errors.js';
import { admits, isForMember } from '../../domain/machines/machines.js';
import { asOwner, emptyTreeIn, git, gitPath, withAlternates } from './git.js';
import { isWithin } from '../paths.js';
import { forbiddenPaths } from '../policy/reach.js';
import { objectFolders } from './borrow.js';
import { scratchFor } from './clone.js';
import type { TicketContext } from '../ticket-context.js';

/** These files are left out of patches and snapshots, even where someone has forgotten to have git ignore them. */
export const SECRET_FILES = [':(exclude,glob)**/.env', ':(exclude,glob)**/.env.*local'];

/** Returns false if there are none. */
export async function writeChanges(
  { disk, policy, workdir, who }: TicketContext,
  owner: string | null,
  patch: string,
): Promise<boolean> {
  const { clone } = workdir;
  if (!clone || clone.repo)
    throw new Refusal('your folder was not made from a checkout, so there is no other checkout with changes');
  if (!policy.uncommitted || !isForMember(who) || !admits({ ...policy, owner, people: undefined }, who.person)) {
    throw new Refusal("this machine's uncommitted changes are not open to this Ticket");
  }

  const { source, root, base, objects } = clone;
  const folder = join(source, relative(root, workdir.folder));
  const closed = forbiddenPaths(disk, policy).filter((path) => isWithin(folder, path));
  const paths = ['--', '.', ...SECRET_FILES, ...closed.map((path) => `:(exclude,literal)${relative(folder, path)}`)];
  const scratch = scratchFor(clone, 'changes');
  const env = {
    ...asOwner(),
    GIT_INDEX_FILE: join(scratch, 'index'),
    GIT_OBJECT_DIRECTORY: scratch,
    ...withAlternates([...objects, ...(await objectFolders(source))]),
  };
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  try {
    const index = await gitPath(source, 'index');
    if (existsSync(index)) cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    await git(folder, ['-c', 'core.splitIndex=false', 'add', '--all', '--', '.'], env);
    const from = base ?? (await emptyTreeIn(folder));
    await git(folder, ['diff-index', '--cached', '--binary', `--output=${patch}`, from, ...paths], env);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return statSync(patch).size > 0;
}
