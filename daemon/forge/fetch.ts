/** Gets the machine's copy of a repository ready for a clone to fetch from. */
import { Refusal } from '../../domain/errors.js';
import type { Bench } from '../bench.js';
import type { Clone } from '../repository/clone.js';
import { updateCopy } from './copies.js';

export async function copyToFetchFrom(
  bench: Bench,
  call: string,
  clone: Clone | undefined,
  repo: string,
  pull?: number,
): Promise<string> {
  if (!clone) throw new Refusal(`your folder is no clone of ${repo}`);
  return updateCopy(bench, call, repo, pull);
}
