/**
 * Filters other than Git LFS. A clone holds its files as they are stored, since a smudge filter may decrypt them. So a
 * filter that only cleans can run on what the Worker changes, and one that converts both ways cannot.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { askGit, linesOf, PLAIN_GIT } from '../git.js';
import { type Config, hasGitLfs, helperCommand } from './settings.js';

const ATTRIBUTE_FILES = ':(glob)**/.gitattributes';

/** The names of the filters that the clone's attributes ask for. */
export async function filtersIn(root: string, borrowed: string): Promise<string[]> {
  const tracked = await askGit(
    root,
    ['grep', '-h', '-I', '-e', 'filter=', '--', ATTRIBUTE_FILES],
    undefined,
    PLAIN_GIT,
  );
  const owners = ['attributes', 'info/attributes'].map((name) => readFileSync(join(borrowed, name), 'utf8'));
  const lines = linesOf([tracked ?? '', ...owners].join('\n')).filter((line) => !line.trimStart().startsWith('#'));
  return [...new Set(lines.flatMap((line) => /\sfilter=(\S+)/.exec(line)?.[1] ?? []))];
}

type Treatment = { clean: string; required: string } | 'refused' | 'absent';

function treatmentOf(name: string, owners: Config): Treatment {
  const [clean, smudge = 'cat', process, required] = ['clean', 'smudge', 'process', 'required'].map(
    (key) => owners[`filter.${name}.${key}`],
  );
  // Without these filters, a file would be committed raw or in the clear even where the owner has not set them up.
  if (name === 'lfs' || name.includes('crypt') || process || smudge !== 'cat') return 'refused';
  return clean ? { clean, required: required ?? 'false' } : 'absent';
}

/** The clone's settings for these filters, and what the Worker must know of them. */
export function planFilters(names: string[], owners: Config, borrowed: string, requests: string) {
  const config: Config = {};
  const notes: string[] = [];
  for (const name of names.filter((each) => each !== 'lfs' || !hasGitLfs())) {
    const treatment = treatmentOf(name, owners);
    if (treatment === 'absent') {
      notes.push(
        `The filter "${name}" is not set up on this machine, so files that ask for it are committed as they are.`,
      );
      continue;
    }
    const { clean = '', required = 'true' } = treatment === 'refused' ? {} : treatment;
    // Git puts the file's path in place of %f, and a single % in place of two.
    const escaped = (text: string) => text.replaceAll('%', '%%');
    const command = escaped(helperCommand(borrowed, requests, 'clean', name, clean));
    Object.assign(config, {
      [`filter.${name}.clean`]: `${command} %f`,
      [`filter.${name}.smudge`]: 'cat',
      [`filter.${name}.required`]: required,
    });
    if (treatment !== 'refused') continue;
    notes.push(
      name === 'lfs'
        ? 'This repository uses Git LFS, but git-lfs is not installed on this machine. Large files are pointers, and changes to them cannot be committed.'
        : `Files with the attribute filter=${name} are here as they are stored, since that filter cannot run in a clone. Changes to them cannot be committed.`,
    );
  }
  return { config, notes };
}
