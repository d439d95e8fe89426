/** The activities of an ask. Each does one exchange with the peer and returns, so a wait of days is only a timer. */
import { ListTasksRequest } from '@a2a-js/sdk';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import { Context } from '@temporalio/activity';
import { z } from 'zod';
import { awaitsApproval, isSettled, SERVER } from '../../domain/calls/calls.js';
import { Refusal } from '../../domain/errors.js';
import { type Ask, ASK_LIFE_MS, peersAskableBy, waitAfter } from '../../domain/peers/asks.js';
import { peerNamed } from '../../domain/peers/peers.js';
import type { Peer } from '../../domain/peers/settings.js';
import { DAY_MS, MINUTE_MS } from '../../domain/time.js';
import type { NextLook, Wakeup } from '../../domain/workflows.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import type { Database, Spaces } from '../../store/database.js';
import { StoreUnavailable } from '../../store/sql.js';
import { endsTurn } from './answers.js';
import { BadAnswer, type Connection, isProtocolsRefusal, problemOf } from './connection.js';
import { connectOverHttp } from './http.js';
import { approvalNeeded, requestOf } from './message.js';
import { type AskTables, askWithId, giveUp, noteAttempt, noteFailure, noteReply, noteSent } from './outcomes.js';

/** An agent that makes no tasks answers within the send itself, and sending again could make it start again. */
const SEND_LIMIT_MS = 10 * MINUTE_MS;
const LOOK_LIMIT_MS = 2 * MINUTE_MS;
const STREAM_MS = MINUTE_MS;
/** The protocol's largest page. The tasks that have changed last come first. */
const MAX_SEARCHED = 100;

const idsInReply = z.object({ contextId: z.string().max(1000), id: z.string().min(1).max(1000).optional() });

export interface AskDependencies {
  env: Environment;
  spaces: Spaces;
  /** The key of the space that asks. */
  space: string;
  wake: (wakeup: Wakeup) => void;
}

type Db = Database<AskTables>;

const within = (ms: number) => AbortSignal.any([AbortSignal.timeout(ms), Context.current().cancellationSignal]);

async function connect({ env, spaces, space }: AskDependencies, peer: Peer, signal: AbortSignal): Promise<Connection> {
  if (peer.url) return connectOverHttp(env, peer, peer.url, signal);
  return (await import('./space.js')).connectToSpace(spaces, space, peer, signal);
}

async function peerOf({ read }: Db, { input }: Ask): Promise<Peer | undefined> {
  return peerNamed({ peers: peersAskableBy(null, await read.settings.current()) }, input.peer);
}

/** Asks for approval if that is needed, and otherwise shows the Job as running. Returns whether the message may go. */
function maySend(db: Db, job: string, peer: Peer): Promise<boolean> {
  return db.transaction(async (tx) => {
    const ask = await askWithId(tx, job);
    if (isSettled(ask) || awaitsApproval(ask)) return false;
    if (ask.result) return true;
    const needed = await approvalNeeded(tx, ask, peer);
    if (needed?.kind === 'approval') await tx.approvals.ask(ask, needed);
    else await tx.calls.answer(job, SERVER, needed ?? { kind: 'running', output: '' });
    return !needed;
  });
}

async function send(db: Db, ask: Ask, connection: Connection): Promise<void> {
  const { id, input } = ask;
  const earlier = input.after ? await db.read.asks.find(input.after) : undefined;
  const request = await requestOf(db.read, ask, earlier);
  const claim = await db.transaction((tx) => noteAttempt(tx, ask));
  if (!claim) return;
  const { taskId } = request.message!;
  const reply = await connection.send(request).catch((error: unknown) => {
    // The first attempt may have got through, and ended the task that this one is refused for.
    if (!claim.first && taskId && isProtocolsRefusal(error)) return connection.get(taskId);
    throw error;
  });
  if (!idsInReply.safeParse(reply).success) throw new BadAnswer('its answer has no usable id');
  await db.transaction(async (tx) => {
    await noteSent(tx, id, reply, earlier);
    await noteReply(tx, id, reply);
  });
}

async function look(db: Db, { id, task }: Ask, connection: Connection): Promise<void> {
  const reply = await connection.get(task!);
  await db.transaction((tx) => noteReply(tx, id, reply));
}

/** Looks for the task of a message whose send got no answer. Sending it again could start work that has been stopped. */
async function findTask({ id }: Ask, connection: Connection): Promise<string | undefined> {
  const request = { pageSize: MAX_SEARCHED, historyLength: MAX_SEARCHED };
  const { tasks } = await connection.list(ListTasksRequest.fromJSON(request));
  return tasks.find(({ history }) => history.some(({ messageId }) => messageId === id))?.id;
}

async function cancel(db: Db, ask: Ask, connection: Connection): Promise<void> {
  const { id, ticket, input } = ask;
  let refusal: string | undefined;
  try {
    const task = ask.task ?? (await findTask(ask, connection));
    if (task) await connection.cancel(task);
    else refusal = 'It lists no task with that message.';
  } catch (error) {
    // The peer refuses if the task has ended meanwhile, and asking again would not change its mind.
    if (!isProtocolsRefusal(error)) throw error;
    refusal = db.read.asks.withoutSecrets(problemOf(error));
  }
  await db.transaction(async (tx) => {
    const { author, chat } = await tx.tickets.get(ticket);
    await tx.asks.update(id, { state: 'ended' });
    await tx.audit.add(author, 'withdrawn from a peer', id, { ticket, peer: input.peer, refusal }, chat);
  });
}

/** Once a task exists, even a token that is refused may be mended in time, so the task is not given up for that. */
function isFinal({ state }: Ask, error: unknown): boolean {
  if (error instanceof BadAnswer) return state !== 'withdrawn';
  if (state === 'unsent') return error instanceof Refusal || isProtocolsRefusal(error);
  return state === 'working' && error instanceof TaskNotFoundError;
}

const needsExchange = ({ state }: Ask) => state === 'unsent' || state === 'working' || state === 'withdrawn';

/** Does the one exchange that is due. Returns whether the peer was reached and has streams. */
async function exchange(db: Db, dependencies: AskDependencies, ask: Ask, peer: Peer): Promise<boolean> {
  const { id, state } = ask;
  try {
    const connection = await connect(dependencies, peer, within(state === 'unsent' ? SEND_LIMIT_MS : LOOK_LIMIT_MS));
    await (state === 'unsent' ? send : state === 'working' ? look : cancel)(db, ask, connection);
    return connection.canStream;
  } catch (error) {
    if (error instanceof StoreUnavailable) throw error;
    Context.current().cancellationSignal.throwIfAborted();
    const problem = db.read.asks.withoutSecrets(problemOf(error));
    // The problem may quote the peer, and so the Ticket, which the log must not.
    log.warn({ job: id, peer: peer.name, error: (error as Error).name }, 'An exchange with a peer failed');
    await db.transaction((tx) =>
      isFinal(ask, error)
        ? giveUp(tx, id, `asking ${peer.name} failed: ${problem}`, { wasRefused: !(error instanceof BadAnswer) })
        : noteFailure(tx, id, problem),
    );
    return false;
  }
}

/** Returns whether the peer can be followed through a stream. */
async function advance(db: Db, dependencies: AskDependencies, ask: Ask): Promise<boolean> {
  const { id, state, attempted, at, input } = ask;
  const peer = await peerOf(db, ask);
  if (state === 'withdrawn' ? !attempted || !peer : isSettled(ask)) {
    await db.transaction((tx) => tx.asks.update(id, { state: 'ended' }));
  } else if (!peer) {
    await db.transaction((tx) => giveUp(tx, id, `settings no longer list ${input.peer} as a peer to ask`));
  } else if (state !== 'withdrawn' && Date.now() - at.getTime() > ASK_LIFE_MS) {
    await db.transaction((tx) => giveUp(tx, id, `${peer.name} gave no answer in ${ASK_LIFE_MS / DAY_MS} days`));
  } else if (state !== 'unsent' || (await maySend(db, id, peer))) {
    if (!ask.result) dependencies.wake({ workflow: 'ticket', key: ask.ticket, reason: 'message', id });
    return exchange(db, dependencies, ask, peer);
  }
  return false;
}

export async function tendAsk(db: Db, dependencies: AskDependencies, job: string): Promise<NextLook | null> {
  const before = await db.read.asks.find(job);
  if (!before || !needsExchange(before)) return null;
  const canStream = await advance(db, dependencies, before);

  const ask = await askWithId(db.read, job);
  if (ask.result?.kind !== before.result?.kind || (ask.toldOfFailure && !before.toldOfFailure))
    dependencies.wake({ workflow: 'ticket', key: ask.ticket, reason: 'message', id: job });
  if (!needsExchange(ask) || awaitsApproval(ask)) return null;
  const waitMs = waitAfter(ask.failingSince ?? (ask.state === 'working' ? ask.sentAt! : new Date()));
  await db.transaction((tx) => tx.asks.expectLookWithin(job, waitMs + STREAM_MS));
  return { waitMs, canStream: canStream && ask.state === 'working' };
}

/** A stream is only a hint to look at the task, so nothing is lost with one that breaks. */
export async function followAsk(db: Db, dependencies: AskDependencies, job: string): Promise<boolean> {
  const ask = await askWithId(db.read, job);
  const peer = await peerOf(db, ask);
  if (!peer || ask.state !== 'working') return true;
  const signal = within(STREAM_MS);
  try {
    for await (const { payload } of (await connect(dependencies, peer, signal)).subscribe(ask.task!))
      if (payload && 'status' in payload.value && endsTurn(payload.value.status?.state)) return true;
  } catch (error) {
    log.debug({ job, peer: peer.name, error: (error as Error).name }, 'A stream from a peer ended early');
  }
  return signal.aborted;
}
