/**
 * Fetches objects and large files for git in a clone, which has no way to a remote and no credential. The helper script
 * leaves a request in the Ticket's temporary folder, and waits for an answer in the folder that the clone borrows from.
 */
import { closeSync, constants, existsSync, mkdirSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Semaphore } from 'async-mutex';
import { z } from 'zod';
import { messageOf, parseOrRefuse, Refusal } from '../../domain/errors.js';
import { largeFile, type LargeFile } from '../../domain/forge/forge.js';
import { oneLine } from '../../domain/text.js';
import { writeWhole } from '../../runtime/files.js';
import { log } from '../../runtime/log.js';
import type { CallContext } from '../call-context.js';
import { downloadLargeFile } from '../forge/large-files.js';
import { openRegularFile } from '../paths.js';
import { linkOrCopy } from './borrow.js';
import { type Clone, withSubmodules } from './clone.js';
import { downloadAsOwner, inSource } from './large-files.js';
import { fetchObjects } from './missing-objects.js';

const REQUEST_NAME = /^git-request-[\d-]{1,40}$/;
/** Room for a million objects. */
const MAX_REQUEST_BYTES = 72_000_000;
const AT_ONCE = 8;

const objectIds = z.array(z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/));

/** The requests being answered, so that two commands of one Ticket do not both take the same. */
const taken = new Set<string>();

export interface RequestContext {
  context: CallContext;
  /** The open call in whose name the forge is asked. */
  call: string;
  ticket: string;
  clone: Clone;
  /** Whether a large file that is not on this machine is downloaded. Without this, all are. */
  mayDownload?: (file: LargeFile) => boolean;
  onMissing?: (file: LargeFile, why: string) => void;
}

async function provideLargeFile(
  { context, call, mayDownload }: RequestContext,
  clone: Clone,
  file: LargeFile,
): Promise<void> {
  const kept = await inSource(clone, file.oid);
  if (!existsSync(kept)) {
    if (mayDownload?.(file) === false) throw new Refusal('it is not on this machine yet');
    await (clone.repo ? downloadLargeFile(context, call, clone.repo, file, kept) : downloadAsOwner(clone, file));
  }
  await linkOrCopy(kept, join(clone.borrowed!, 'large-files', file.oid));
}

async function fulfil(requestContext: RequestContext, clone: Clone, lines: string[][]): Promise<void> {
  const [kind, oid, size] = lines[0] ?? [];
  if (kind === 'large-file') {
    const file = parseOrRefuse(largeFile, { oid, size: Number(size) });
    return provideLargeFile(requestContext, clone, file).catch((error: unknown) => {
      requestContext.onMissing?.(file, messageOf(error));
      throw error;
    });
  }
  const ids = lines.map(([, id]) => id);
  await fetchObjects(requestContext.context.disk, clone, parseOrRefuse(objectIds, ids));
}

function readRequest(file: string): string[] {
  const { fd, size } = openRegularFile(file, constants.O_RDONLY);
  try {
    if (size > MAX_REQUEST_BYTES) throw new Refusal('the request is too large');
    return readFileSync(fd, 'utf8').trimEnd().split('\n');
  } finally {
    closeSync(fd);
  }
}

async function answer(requestContext: RequestContext, folder: string, name: string): Promise<void> {
  const [borrowed, ...lines] = readRequest(join(folder, name));
  const clone = withSubmodules(requestContext.clone).find((each) => each.borrowed === borrowed);
  if (!clone?.borrowed) return;
  const file = join(clone.borrowed, 'answers', name);
  if (existsSync(file)) return;
  mkdirSync(join(clone.borrowed, 'answers'), { recursive: true });
  writeFileSync(`${file}.taken`, '');
  const words = lines.map((line) => line.split(' '));
  const problem = await fulfil(requestContext, clone, words).then(() => '', messageOf);
  // Git shows a remote's address, which may hold the person's password.
  writeWhole(file, oneLine(problem.replace(/(\w:\/\/)[^/\s]*@/g, '$1'), 600));
}

/** Answers the clone's requests for as long as `work` goes on. One that comes later waits for the next command. */
export async function whileServingRequests<T>(requestContext: RequestContext, work: () => Promise<T>): Promise<T> {
  const folder = requestContext.context.disk.space(requestContext.ticket).tmp;
  if (!requestContext.clone.borrowed || !existsSync(folder)) return work();
  const semaphore = new Semaphore(AT_ONCE);
  function take(name: string | null): void {
    if (!name || !REQUEST_NAME.test(name) || taken.has(name) || !existsSync(join(folder, name))) return;
    taken.add(name);
    semaphore
      .runExclusive(() => answer(requestContext, folder, name))
      .catch((error: unknown) => log.warn({ problem: messageOf(error) }, "Could not read a request of a clone's git"))
      .finally(() => taken.delete(name));
  }
  const watcher = watch(folder, (_event, name) => take(name)).on('error', (error) =>
    log.warn({ problem: error.message }, "Lost sight of the requests of a clone's git"),
  );
  try {
    readdirSync(folder).forEach(take);
    return await work();
  } finally {
    watcher.close();
  }
}
