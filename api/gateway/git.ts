/**
 * Git's HTTP protocol, passed through to the forge with the server's credential. A machine never holds that: it may
 * fetch a repository while one of its calls names it, and push only the one branch of an open push.
 */
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Request, type Response, Router } from 'express';
import type { Forge } from '../../channels/github/forge.js';
import type { InputOf } from '../../domain/call-inputs.js';
import type { Call } from '../../domain/calls.js';
import { messageOf, Refusal, Unavailable } from '../../domain/errors.js';
import { NO_CREDENTIAL } from '../../domain/forge.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';

type Db = Database<'calls' | 'pulls'>;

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
  // Before the forge has it, so that the Ticket is known as its pusher when the webhook comes.
  await db.transaction((tx) => tx.pulls.notePush(ticket, commit));
  return Readable.from(
    (async function* () {
      yield read;
      yield* rest;
    })(),
  );
}

export function gitRoutes(db: Db, forge: Forge | undefined): Router {
  async function pass(request: Request, response: Response, id: string, service: unknown): Promise<void> {
    const call = await db.read.calls.openOn(response.locals.machine as string, id);
    const repo = call && 'repo' in call.input ? call.input.repo : undefined;
    const push = service === PUSH && call?.input.kind === 'push' ? call.input : undefined;
    if (!call || !repo || (service !== FETCH && !push))
      throw new Refusal('This machine has no open call that allows that.');
    if (!forge) throw new Refusal(NO_CREDENTIAL);

    const isPost = request.method === 'POST';
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const answer = await forge.git(repo, isPost ? (push ? PUSH : FETCH) : `info/refs?service=${push ? PUSH : FETCH}`, {
      headers: Object.fromEntries(
        PASSED_HEADERS.flatMap((name) => (request.get(name) ? [[name, request.get(name)!]] : [])),
      ),
      body: isPost ? (push ? await checkedPush(db, forge, call, push, request) : request) : undefined,
      signal: gone.signal,
    });
    response.setHeader('content-type', answer.headers.get('content-type') ?? 'application/octet-stream');
    await pipeline(answer.body ?? Readable.from([]), response);
  }

  /** Git shows its user a plain text, and nothing else. */
  const explain = (response: Response) => (error: unknown) => {
    if (response.headersSent)
      return log.warn({ problem: messageOf(error) }, 'A transfer to or from the forge broke off');
    if (!(error instanceof Refusal || error instanceof Unavailable)) throw error;
    response
      .status(error instanceof Refusal ? 403 : 502)
      .type('text/plain')
      .send(error.message);
  };

  return Router()
    .get('/calls/:id/git/info/refs', (request, response) =>
      pass(request, response, request.params.id, request.query.service).catch(explain(response)),
    )
    .post('/calls/:id/git/:service', (request, response) =>
      pass(request, response, request.params.id, request.params.service).catch(explain(response)),
    );
}
