/** The OS does not say which files the sandbox kept from a command, so this goes by the paths that were mentioned. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isWithin, realLocation } from '../paths.js';
import { KERNEL_FOLDERS, mayRead, mayWrite, type Reach } from '../policy/reach.js';

const PATH = /(?<![\w./:~}$*-])\/[\w.@+-][\w./@+-]{0,500}/g;
const NOT_READ = /No such file|ENOENT|Permission denied|EACCES|not permitted|EPERM/i;
const NOT_WRITTEN = /Read-only file system|EROFS/i;
const NO_SOCKET = /(listen|connect) EPERM|(AF_UNIX|socket)[^]{0,300}not permitted/i;
const NO_DNS = /EAI_AGAIN|Temporary failure in name resolution/;
/** How bash starts a complaint about a line of the command. */
const OWN_SCRIPT = /^\S+\/job_\w+\.sh: /gm;
const MAX_PATHS = 50;

const pathsIn = (text: string) => [...new Set(text.match(PATH))].slice(0, MAX_PATHS).map((path) => resolve(path));

/** Tells a file's name from a route's, without giving away whether any hidden file exists. */
const looksReal = (path: string) => existsSync(path.split('/').slice(0, 3).join('/'));

export function blockedPaths(reach: Reach, command: string, output: string): string[] {
  const lines = output.replace(OWN_SCRIPT, '').split('\n');
  const mentioned = (complaint: RegExp) => lines.filter((line) => complaint.test(line)).join('\n');
  const leadsToAllowed = (path: string) => [...reach.read, ...reach.write].some((root) => isWithin(path, root));
  const isHidden = (path: string) =>
    looksReal(path) &&
    !KERNEL_FOLDERS.some((root) => isWithin(root, path)) &&
    !leadsToAllowed(path) &&
    !mayRead(reach, path) &&
    !mayRead(reach, realLocation(path));
  return [
    ...pathsIn(`${command}\n${mentioned(NOT_READ)}`).filter(isHidden),
    ...pathsIn(mentioned(NOT_WRITTEN))
      .filter((path) => !mayWrite(reach, path))
      .map((path) => `writing to ${path}`),
    ...(!reach.sockets && NO_SOCKET.test(output) ? ['Unix sockets'] : []),
    ...(NO_DNS.test(output) ? ['connections that bypass HTTPS_PROXY (as fetch in Node 20 does)'] : []),
  ];
}
