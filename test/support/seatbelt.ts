/** Reads a Seatbelt profile, and says what it allows by the documented rule that the last match decides. */
import { execFileSync } from 'node:child_process';
import { isWithin } from '../../daemon/paths.js';

type Form = string | Form[];

export interface Subject {
  path?: string;
  vnode?: 'DIRECTORY' | 'SYMLINK';
  /** Such as localhost:80, or the path of a Unix socket. */
  remote?: string;
  local?: string;
  service?: string;
  target?: 'self' | 'same-sandbox' | 'others';
}

function parse(profile: string): Form[] {
  const open: Form[][] = [[]];
  for (const [token] of profile.matchAll(/#?"(\\.|[^"\\])*"|;.*|[()]|[^\s()]+/g)) {
    if (token === '(') open.push([]);
    else if (token === ')') open.at(-2)!.push(open.pop()!);
    else if (token.startsWith('#"')) open.at(-1)!.push(token.slice(2, -1));
    else if (!token.startsWith(';')) open.at(-1)!.push(token.startsWith('"') ? (JSON.parse(token) as string) : token);
  }
  if (open.length !== 1) throw new Error('The profile has a bracket that is not closed.');
  return open[0]!;
}

function matchesAddress(kind: Form | undefined, pattern: Form | undefined, address?: string): boolean {
  if (address === undefined || address.startsWith('/') !== (kind === 'unix-socket')) return false;
  if (kind === 'unix-socket') return matches(pattern!, { path: address });
  const [host, port] = (pattern as string).split(':');
  if (!/^(\*|localhost):(\*|\d+)$/.test(pattern as string)) throw new Error(`Seatbelt refuses ${host}:${port}.`);
  return [host, port].every((part, index) => part === '*' || part === address.split(':')[index]);
}

function matches(filter: Form, subject: Subject): boolean {
  const [name, ...rest] = filter as [string, ...Form[]];
  const [value, { path }] = [rest[0] as string, subject];
  const filters: Record<string, () => boolean> = {
    'require-all': () => rest.every((each) => matches(each, subject)),
    'require-not': () => !matches(rest[0]!, subject),
    subpath: () => path !== undefined && isWithin(value, path),
    literal: () => path === value,
    regex: () => path !== undefined && new RegExp(value).test(path),
    'path-regex': () => filters.regex!(),
    'vnode-type': () => subject.vnode === value,
    remote: () => matchesAddress(value, rest[1], subject.remote),
    local: () => matchesAddress(value, rest[1], subject.local),
    'global-name': () => subject.service === value,
    target: () => subject.target === value,
  };
  if (!filters[name]) throw new Error(`The filter ${name} is not known here.`);
  return filters[name]();
}

/** `args` are those for bash. A real shell splits them, and nothing is run. */
export function readSeatbelt(args: string[]) {
  const words = execFileSync('bash', ['-c', args[1]!.replace(/^exec /, "printf '%s\\0' ")], { encoding: 'utf8' })
    .split('\0')
    .slice(0, -1);
  const [flag, profile = '', ...command] = words.slice(words.indexOf('/usr/bin/sandbox-exec') + 1);
  if (flag !== '-p') throw new Error('The command does not run under a profile.');
  const rules = parse(profile).filter(([verdict]) => verdict === 'allow' || verdict === 'deny') as Form[][];

  function allows(operation: string, subject: Subject): boolean {
    // `(deny default)` does not cover this one operation.
    const isCovered = (name: string) =>
      name === 'default'
        ? !operation.startsWith('process-info')
        : name === operation || (name.endsWith('*') && operation.startsWith(name.slice(0, -1)));
    const last = rules.findLast(([, ...parts]) => {
      const filters = parts.filter((part) => Array.isArray(part) && part[0] !== 'with');
      return (
        parts.some((part) => typeof part === 'string' && isCovered(part)) &&
        (filters.length === 0 || filters.some((filter) => matches(filter, subject)))
      );
    });
    return last?.[0] !== 'deny';
  }
  return { allows, words, command };
}
