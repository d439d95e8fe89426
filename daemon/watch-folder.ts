import { type FSWatcher, readdirSync, watch } from 'node:fs';
import { messageOf } from '../domain/errors.js';
import { log } from '../runtime/log.js';

const POLL_MS = 100;

/**
 * Calls `onName` for each entry that the folder has or gets, perhaps more than once, and returns how to stop. If the
 * system will not watch the folder, as at Linux's limit on inotify, the folder is listed at intervals. It never throws.
 */
export function watchFolder(folder: string, onName: (name: string) => void): () => void {
  let watcher: FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  let listed = new Set<string>();
  let lastProblem: string | undefined;

  function list(): void {
    try {
      const names = readdirSync(folder);
      for (const name of names) if (!listed.has(name)) onName(name);
      listed = new Set(names);
    } catch (error) {
      // A command may remove the folder and make it again, so the listing goes on, and the problem is logged once.
      if (messageOf(error) !== lastProblem) log.warn({ problem: messageOf(error) }, 'Could not list a folder');
      lastProblem = messageOf(error);
    }
  }

  function pollInstead(error: unknown): void {
    log.warn({ folder, problem: messageOf(error) }, 'Cannot watch a folder, so it is listed at intervals');
    timer ??= setInterval(list, POLL_MS);
  }

  try {
    watcher = watch(folder, (_event, name) => name && onName(name)).on('error', pollInstead);
  } catch (error) {
    pollInstead(error);
  }
  list();
  return () => {
    watcher?.close();
    clearInterval(timer);
  };
}
