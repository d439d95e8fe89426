/**
 * Filters other than Git LFS. A clone holds its files as they are stored, since a smudge filter may decrypt them. So a
 * filter that only cleans can run on what the Worker changes, and one that converts both ways cannot.
 */
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { queryGit, linesOf, PLAIN_GIT } from './git.js';
import { type Config, hasGitLfs, helperCommand } from './settings.js';

const ATTRIBUTE_FILES = ':(glob)**/.gitattributes';

/** A line of attributes that asks for a filter. Its pattern is spelled as from the top of the clone. */
export interface FilterRule {
  pattern: string;
  name: string;
}

function rulesIn(line: string, folder = '.'): FilterRule[] {
  const [, quote = '', given = '', name] =
    /^\s*("?)(?!#)((?<=")(?:\\.|[^"\\])*"|\S+)\s(?:.*\s)?filter=(\S+)/.exec(line) ?? [];
  const within = given.includes('/') ? `${folder}/${given.replace(/^\//, '')}` : `${folder}/**/${given}`;
  return name ? [{ pattern: quote + (folder === '.' ? given : within), name }] : [];
}

export async function filterRules(root: string, borrowed: string): Promise<FilterRule[]> {
  const found = await queryGit(
    root,
    ['grep', '-z', '-I', '-e', 'filter=', '--', ATTRIBUTE_FILES],
    undefined,
    PLAIN_GIT,
  );
  const tracked = linesOf(found ?? '').map((line) => line.split('\0'));
  const ownerRules = ['attributes', 'info/attributes'].flatMap((name) =>
    linesOf(readFileSync(join(borrowed, name), 'utf8')),
  );
  return [
    ...tracked.flatMap(([file = '', ...rest]) => rulesIn(rest.at(-1) ?? '', dirname(file))),
    ...ownerRules.flatMap((line) => rulesIn(line)),
  ];
}

type Treatment = { clean: string; required: string } | 'refused' | 'absent';

function treatmentOf(name: string, ownerConfig: Config): Treatment {
  const [clean, smudge = 'cat', process, required] = ['clean', 'smudge', 'process', 'required'].map(
    (key) => ownerConfig[`filter.${name}.${key}`],
  );
  // Git LFS and encrypting filters are refused even where the owner has not set them up, because without them a file
  // would be committed raw or in the clear.
  if (name === 'lfs' || name.includes('crypt') || process || smudge !== 'cat') return 'refused';
  return clean ? { clean, required: required ?? 'false' } : 'absent';
}

/** The clone's settings and attributes for these filters, and what the Worker must know of them. */
export function planFilters(rules: FilterRule[], ownerConfig: Config) {
  const names = [...new Set(rules.map(({ name }) => name))];
  const attributes: string[] = [];
  const config: Config = {};
  const notes: string[] = [];
  for (const name of names.filter((each) => each !== 'lfs' || !hasGitLfs())) {
    const treatment = treatmentOf(name, ownerConfig);
    if (treatment === 'absent') {
      notes.push(
        `The filter "${name}" is not set up on this machine, so files that ask for it are committed as they are.`,
      );
      continue;
    }
    const { clean = '', required = 'true' } = treatment === 'refused' ? {} : treatment;
    // Git puts the file's path in place of %f, and a single % in place of two.
    const escaped = (text: string) => text.replaceAll('%', '%%');
    const command = escaped(helperCommand('clean', name, clean));
    // A clone cannot unset a `process` that it inherits, which would take the place of `clean`. So the files get another filter.
    const own = ownerConfig[`filter.${name}.process`] ? `${name}-as-stored` : name;
    if (own !== name)
      attributes.push(...rules.flatMap((rule) => (rule.name === name ? `${rule.pattern} filter=${own}` : [])));
    Object.assign(config, {
      [`filter.${own}.clean`]: `${command} %f`,
      [`filter.${own}.smudge`]: 'cat',
      [`filter.${own}.required`]: required,
    });
    if (treatment !== 'refused') continue;
    notes.push(
      name === 'lfs'
        ? 'This repository uses Git LFS, but git-lfs is not installed on this machine. Large files are pointers, and changes to them cannot be committed.'
        : `Files with the attribute filter=${name} are here as they are stored, since that filter cannot run in a clone. Changes to them cannot be committed.`,
    );
  }
  return { config, attributes, notes };
}
