/**
 * Git's HTTP protocol, passed through to the forge with the server's credential, which a machine never holds. A machine
 * may fetch only for an open call, and push only the one branch of an open push. Git LFS content goes the same way.
 */
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Request, type Response, Router } from 'express';
import type { Forge } from '../../channels/github/forge.js';
import { downloadLargeFile, uploadLargeFile } from '../../channels/github/large-files.js';
import type { Call } from '../../domain/calls/calls.js';
import type { InputOf } from '../../domain/calls/inputs.js';
import { messageOf, parseOrRefuse, Refusal, Unavailable } from '../../domain/errors.js';
import { largeFile, movedAway, NO_CREDENTIAL, reposFor } from '../../domain/forge/forge.js';
import { repoIn, repoName } from '../../domain/forge/repo-name.js';
import { HOST_HEADER, REPOSITORY_HEADER } from '../../domain/machines/gateway.js';
import { principalOf, workspacesOf } from '../../domain/tickets/tickets.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';

type Db = Database<'calls' | 'pulls' | 'tickets' | 'threads' | 'settings' | 'placing'>;

const FETCH = 'git-upload-pack';
const PUSH = 'git-receive-pack';
const PASSED_HEADERS = ['accept', 'content-type', 'content-encoding', 'git-protocol'];
const LENGTH_CHARS = 4;
const FLUSH = '0000';
const MAX_COMMAND_BYTES = 4096;

/** Reads up to the pack. Git first probes with an empty list of commands; otherwise exactly one is taken. */
async function readCommand(body: AsyncIterator<Buffer>): Promise<{ read: Buffer; command?: string }> {
  for (let read = Buffer.alloc(0); ;) {
    const next = await body.next();
    if (next.done) throw new Refusal('The push was cut short.');
    read = Buffer.concat([read, next.value]);
    if (read.length < LENGTH_CHARS) continue;
    const prefix = read.toString('latin1', 0, LENGTH_CHARS);
    if (prefix === FLUSH) return { read };
    const end = /^[\da-f]+$/.test(prefix) ? parseInt(prefix, 16) : Infinity;
    if (end > MAX_COMMAND_BYTES) throw new Refusal('That is no push.');
    if (read.length < end + LENGTH_CHARS) continue;
    if (read.toString('latin1', end, end + LENGTH_CHARS) !== FLUSH) throw new Refusal('Only one branch may be pushed.');
    return { read, command: read.toString('utf8', LENGTH_CHARS, end) };
  }
}

async function checkedPush(
  db: Db,
  forge: Forge,
  { ticket }: Call,
  { repo, branch }: InputOf<'push'>,
  request: Request,
) {
  if (request.headers['content-encoding']) throw new Refusal('A push may not be compressed.');
  const rest = request.iterator({ destroyOnReturn: false }) as AsyncIterableIterator<Buffer>;
  const { read, command } = await readCommand(rest);
  if (command === undefined) return Readable.from([Buffer.from(FLUSH)]);

  const [, commit = '', ref] = /^[\da-f]{40} ([\da-f]{40}) ([^\0]+)\0/.exec(command) ?? [];
  if (ref !== `refs/heads/${branch}` || /^0+$/.test(commit))
    throw new Refusal(`Only commits for ${branch} may be pushed.`);
  if (branch === (await forge.repository(repo).describe()).defaultBranch)
    throw new Refusal('The default branch is never pushed to.');
  // The push is noted before the forge has it, so that the Ticket is known as its pusher when the webhook comes.
  await db.transaction((tx) => tx.pulls.notePush(ticket, commit));
  return Readable.from(
    (async function* () {
      yield read;
      yield* rest;
    })(),
  );
}

const NOT_ALLOWED = 'This machine has no open call that allows that.';

/**
 * Whether a call gets the forge's credential for this repository. A clone needs its large files and submodules during
 * any call, so every repository that is open to its Ticket qualifies. Others are read anonymously.
 */
async function maySignIn(db: Db, call: Call, repo: string): Promise<boolean> {
  if ('repo' in call.input && call.input.repo === repo) {
    if (await db.read.placing.isAnothers({ repo })) throw new Refusal(movedAway(repo));
    return true;
  }
  const ticket = await db.read.tickets.rootOf(await db.read.tickets.get(call.ticket));
  const added = call.input.kind === 'prepare' ? (call.input.others ?? []).map(({ workspace }) => workspace) : [];
  if (![...workspacesOf(ticket), ...added].some(repoIn)) throw new Refusal(NOT_ALLOWED);
  const thread = await db.read.threads.get(ticket.thread);
  return reposFor(await db.read.settings.current(), principalOf(ticket), thread).open.includes(repo);
}

export function gitRoutes(db: Db, given: Forge | undefined): Router {
  async function admit(request: Request<{ id: string }>, response: Response, writes: boolean) {
    const call = await db.read.calls.openOn(response.locals.machine as string, request.params.id);
    const own = call && 'repo' in call.input ? call.input.repo : undefined;
    const named = request.get(REPOSITORY_HEADER);
    const repo = named ? parseOrRefuse(repoName, named) : own;
    const push = writes && call?.input.kind === 'push' && repo === own ? call.input : undefined;
    if (!call || !repo || (writes && !push)) throw new Refusal(NOT_ALLOWED);
    if (!given) throw new Refusal(NO_CREDENTIAL);
    const host = request.get(HOST_HEADER);
    if (host && host !== new URL(given.site).hostname) throw new Refusal(`It is on ${host}, and not on the forge.`);

    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const access = await given.gitAccess(repo, await maySignIn(db, call, repo), gone.signal);
    return { forge: given, call, push, access };
  }

  async function pass(request: Request<{ id: string }>, response: Response, service: unknown): Promise<void> {
    if (service !== FETCH && service !== PUSH) throw new Refusal(NOT_ALLOWED);
    const { forge, call, push, access } = await admit(request, response, service === PUSH);
    const isPost = request.method === 'POST';
    const answer = await forge.git(access, isPost ? service : `info/refs?service=${service}`, {
      headers: Object.fromEntries(
        PASSED_HEADERS.flatMap((name) => (request.get(name) ? [[name, request.get(name)!]] : [])),
      ),
      body: isPost ? (push ? await checkedPush(db, forge, call, push, request) : request) : undefined,
    });
    response.setHeader('content-type', answer.headers.get('content-type') ?? 'application/octet-stream');
    await pipeline(answer.body ?? Readable.from([]), response);
  }

  async function passLargeFile(request: Request<{ id: string; oid: string }>, response: Response): Promise<void> {
    const { push, access } = await admit(request, response, request.method === 'PUT');
    const file = parseOrRefuse(largeFile, { oid: request.params.oid, size: Number(request.query.size) });
    if (!push) return pipeline((await downloadLargeFile(access, file)).body ?? Readable.from([]), response);
    await uploadLargeFile(access, file, request);
    response.end();
  }

  /** Errors are sent as plain text, since git shows its user nothing else. */
  const explain = (response: Response) => (error: unknown) => {
    if (response.headersSent)
      return log.warn({ problem: messageOf(error) }, 'A transfer to or from the forge broke off');
    if (!(error instanceof Refusal || error instanceof Unavailable)) throw error;
    response
      .status(error instanceof Refusal ? 403 : 502)
      .type('text/plain')
      .send(error.message);
  };

  const largeFiles = (request: Request<{ id: string; oid: string }>, response: Response) =>
    passLargeFile(request, response).catch(explain(response));
  return Router()
    .get('/calls/:id/git/info/refs', (request, response) =>
      pass(request, response, request.query.service).catch(explain(response)),
    )
    .post('/calls/:id/git/:service', (request, response) =>
      pass(request, response, request.params.service).catch(explain(response)),
    )
    .get('/calls/:id/git/large-files/:oid', largeFiles)
    .put('/calls/:id/git/large-files/:oid', largeFiles);
}
