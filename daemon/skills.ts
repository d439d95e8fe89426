/**
 * Lists skills: folders with a SKILL.md. A Worker sees each one's name and purpose, and reads the rest if it needs it.
 */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Document } from 'yaml';
import type { Skill } from '../domain/calls/results.js';
import { hasCode, messageOf, Refusal } from '../domain/errors.js';
import { openYaml } from '../domain/settings/yaml-document.js';
import { oneLine } from '../domain/text.js';
import { decode } from '../runtime/decode.js';
import { type Files, readBytes } from './file-tools.js';
import { realLocation } from './paths.js';
import { mayRead } from './policy/reach.js';

const IN_A_PROJECT = ['.agents/skills', '.claude/skills'];
const MAX_SKILLS = 100;
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_DESCRIPTION_CHARS = 1024;
const NOT_UTF8 = '[Its file is not UTF-8, so some characters are wrong.]';

function foldersIn(parent: string): string[] {
  try {
    return readdirSync(parent).sort();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return [];
    throw error;
  }
}

/** Undefined if the header is no YAML, or is past the limits on YAML. */
function openHeader(header: string): Document | undefined {
  try {
    return openYaml(header).document;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function describe(text: string, folder: string): Pick<Skill, 'name' | 'description'> {
  const [, header = '', body = text] = /^\s*---[ \t]*\r?\n([^]*?)\r?\n---([^]*)$/.exec(text) ?? [];
  const document = openHeader(header);
  const field = (name: string) => {
    // "description: Use when: …" is no YAML, but it is what people write.
    const value = document ? document.get(name) : new RegExp(`^${name}:(.*)`, 'm').exec(header)?.[1];
    return typeof value === 'string' ? value.trim() : '';
  };
  return {
    name: oneLine(field('name') || folder, 64),
    description: oneLine(field('description') || oneLine(body, 200), MAX_DESCRIPTION_CHARS),
  };
}

function readSkill(files: Files, parent: string, folder: string): Skill[] {
  const path = join(parent, folder, 'SKILL.md');
  if (!existsSync(path)) return [];
  try {
    const { text, isSound } = decode(readBytes(files, path, MAX_FILE_BYTES));
    const { name, description } = describe(text.replaceAll('\0', ''), folder);
    const warned = isSound ? description : oneLine(`${NOT_UTF8} ${description}`, MAX_DESCRIPTION_CHARS);
    return [{ kind: 'skill', name, description: warned, path }];
  } catch (error) {
    return [{ kind: 'skill', name: folder, description: `Cannot be read: ${messageOf(error)}`, path }];
  }
}

/** If two skills have the same name, the earlier project's wins, and the machine's own skills come last. */
export function listSkills(files: Files, projects: string[], machinesOwn: string): Skill[] {
  const parents = [...projects.flatMap((project) => IN_A_PROJECT.map((each) => join(project, each))), machinesOwn];
  const skills = parents
    .filter((parent) => mayRead(files.reach, realLocation(parent)))
    .flatMap((parent) => foldersIn(parent).flatMap((folder) => readSkill(files, parent, folder)));
  return skills
    .filter(({ name }, index) => skills.findIndex((each) => each.name === name) === index)
    .slice(0, MAX_SKILLS);
}
