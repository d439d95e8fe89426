/** The options and the lazy imports that several groups of subcommands have in common. */
import { Option } from 'commander';
import { loadEnvironment } from '../../runtime/environment.js';
import { userPath } from '../../runtime/user-files.js';

export const workspaceOption = () =>
  new Option('--workspace <dir>', 'a repository or folder to work on (repeatable)').argParser(
    (dir, dirs: string[] = []) => [...dirs, userPath(dir)],
  );
export const configOption = () =>
  new Option('--config <file>', 'settings in YAML, applied again whenever the file is saved').argParser((file) =>
    userPath(file),
  );
export const sandboxOption = () =>
  new Option('--sandbox <mode>', 'off: run commands with your own rights, and without asking').choices(['off']);

/** `about` is the id that the command is about, whose space it then works in. */
export const client = async (about?: string) =>
  (await import('../client/spaces.js')).clientFor(loadEnvironment(), about);
export const lists = () => import('../client/lists.js');
