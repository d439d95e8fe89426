/** What a peer does to its tasks. No rule sorts its words, and none of them is a bare command. */
import {
  RequestMalformedError,
  TaskNotCancelableError,
  TaskNotFoundError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors';
import { withFiles } from '../../channels/common/files.js';
import { type Incoming, ROUTER, type Thread, type Trigger } from '../../domain/messages/triggers.js';
import { A2A, labelOfPeer } from '../../domain/peers/peers.js';
import { isOver, MAX_OPEN_TASKS, MAX_REQUESTS_PER_TASK, OPEN_STATES, type PeerTask } from '../../domain/peers/tasks.js';
import { oneLine } from '../../domain/text.js';
import { hasEnded, waitOf } from '../../domain/tickets/phase.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { log } from '../../runtime/log.js';
import type { Database, Slice } from '../../store/database.js';
import { createIntake } from '../index.js';
import type { IntakeTables } from '../tables.js';
import type { PeerRequest } from './requests.js';

export type PeerTables = IntakeTables | 'peerTasks' | 'asks' | 'audit';
type Db = Database<PeerTables>;
type Tx = Slice<PeerTables>;

/** Another peer's task is answered for exactly as one that does not exist. */
async function ownTask(tx: Tx, peer: string, id: string): Promise<PeerTask> {
  const task = await tx.peerTasks.find(id, peer);
  if (!task) throw new TaskNotFoundError(`You have no task "${oneLine(id, 60)}".`);
  return task;
}

/** Brings one task or all of them up to date. Only a change takes the write lock. */
export async function refresh(db: Db, peer: string, id?: string): Promise<void> {
  if (await db.read.peerTasks.isOutdated(peer, id)) await db.transaction((tx) => tx.peerTasks.update(peer, id));
}

export async function currentTask(db: Db, peer: string, id: string): Promise<PeerTask> {
  await refresh(db, peer, id);
  return ownTask(db.read, peer, id);
}

const keyOf = (peer: string, name: string) => `${peer}/${name}`;

async function taskOfRepeat(tx: Tx, peer: string, { messageId }: PeerRequest): Promise<string | undefined> {
  const earlier = await tx.triggers.withKey(A2A, keyOf(peer, messageId));
  if (!earlier) return undefined;
  const id = await tx.peerTasks.withRequest(earlier);
  if (!id) throw new TaskNotFoundError('That message was taken in before, and its task is past its retention.');
  return id;
}

/** Returns the task that the request adds to, or nothing if it opens one. Throws if it cannot be taken. */
async function admit(tx: Tx, peer: string, { task: id, context, chain }: PeerRequest): Promise<PeerTask | undefined> {
  if (await tx.asks.hasSentAny(chain.chain))
    throw new UnsupportedOperationError(
      'This request has come of one of mine, so we would ask each other in a circle. Put a question in that task instead.',
    );
  if (id === undefined) {
    if ((await tx.peerTasks.count(peer, { states: OPEN_STATES })) < MAX_OPEN_TASKS) return undefined;
    throw new UnsupportedOperationError(
      `You have ${MAX_OPEN_TASKS} open tasks, which is the limit. Wait for one to end, or cancel one.`,
    );
  }
  const task = await ownTask(tx, peer, id);
  if (context !== undefined && context !== task.context)
    throw new RequestMalformedError(`message.contextId: ${id} is in the context ${task.context}`);
  const followUp = `Send the message without a taskId, and with the contextId ${task.context}.`;
  if (isOver(task.state)) throw new UnsupportedOperationError(`${id} has ended as ${task.state}. ${followUp}`);
  if (task.requests.length >= MAX_REQUESTS_PER_TASK)
    throw new UnsupportedOperationError(`A task takes at most ${MAX_REQUESTS_PER_TASK} messages. ${followUp}`);
  return task;
}

/** A peer may also name a context itself. Such a name is its own, so it opens nobody else's Thread. */
async function threadOf(tx: Tx, peer: string, context: string | undefined): Promise<Thread> {
  if (context === undefined) return tx.threads.openInChat(A2A, peer);
  const given = await tx.threads.withKey(A2A, context);
  return given?.chat === peer && given.id === context
    ? given
    : tx.threads.named(A2A, keyOf(peer, context), { chat: peer });
}

async function openTicketsOf(tx: Tx, task: PeerTask | undefined): Promise<Ticket[]> {
  const tickets = [];
  for (const id of task?.tickets ?? []) tickets.push(await tx.tickets.get(id));
  return tickets.filter(({ status }) => !hasEnded(status));
}

/** An addition goes straight to the task's one Ticket, or to the one that has asked a question. */
async function deliver(tx: Tx, trigger: Trigger, task: PeerTask | undefined): Promise<void> {
  const open = await openTicketsOf(tx, task);
  const [meant, another] = open.length === 1 ? open : open.filter(({ phase }) => waitOf(phase) === 'answer');
  if (meant && !another) {
    await tx.lifecycle.pass(meant, trigger);
    return tx.triggers.record(trigger.id, { kind: 'passed', tickets: [meant.id] });
  }
  await tx.deliveries.toRouter(trigger);
  await tx.triggers.record(trigger.id, { kind: 'sent', to: 'Router' });
}

type Content = Pick<Incoming, 'text' | 'images' | 'files' | 'spill'>;

async function record(tx: Tx, peer: string, request: PeerRequest, content: Content): Promise<string> {
  const { messageId, context, chain } = request;
  const repeated = await taskOfRepeat(tx, peer, request);
  if (repeated) return repeated;
  // This request may resume a Ticket, and the tasks that ended with that Ticket must not begin again.
  await tx.peerTasks.update(peer);
  const task = await admit(tx, peer, request);
  const thread = task?.thread ?? (await threadOf(tx, peer, context)).id;
  const trigger = await tx.triggers.add({
    ...content,
    thread,
    key: keyOf(peer, messageId),
    kind: 'request',
    event: 'message',
    author: peer,
    role: 'peer',
    ref: { messageId, ...chain },
    outcomes: [{ kind: 'admitted', as: 'request', why: 'a peer sent it' }],
  });
  await (task ? tx.peerTasks.addRequest(task.id, trigger) : tx.peerTasks.open(trigger, context ?? thread));
  await deliver(tx, trigger, task);

  const id = task?.id ?? trigger.id;
  const details = { task: id, thread, files: trigger.files.map(({ name }) => name), ...chain };
  await tx.audit.add(peer, 'peer request received', trigger.id, details, peer);
  await tx.measures.observe(['triggers_total', [A2A, 'request'], 1]);
  return id;
}

/** Takes a request in, and returns the id of its task. The same request again changes nothing. */
export async function take(db: Db, peer: string, request: PeerRequest): Promise<string> {
  const repeated = await taskOfRepeat(db.read, peer, request);
  if (repeated) return repeated;
  if (request.files.length > 0) {
    // Files are stored ahead of their message, and a request that is refused must leave none behind.
    await refresh(db, peer);
    await admit(db.read, peer, request);
  }
  const author = { id: peer, name: labelOfPeer(peer), role: 'peer' } as const;
  const content = await withFiles(createIntake(db), author, request.text, request.files);
  const id = await db.transaction((tx) => record(tx, peer, request, content));
  log.info({ trigger: id, channel: A2A }, "Took a peer's request in");
  return id;
}

/** Stops the task's Tickets, and takes back what the Router has not decided on. No model is asked. */
export async function cancel(tx: Tx, peer: string, id: string): Promise<PeerTask> {
  await tx.peerTasks.update(peer, id);
  const task = await ownTask(tx, peer, id);
  if (task.state === 'canceled') return task;
  if (isOver(task.state)) throw new TaskNotCancelableError(`${id} has ended as ${task.state} already.`);

  // A Ticket that is stopped returns its unread messages to the Router, so the stop comes first.
  for (const ticket of await openTicketsOf(tx, task)) await tx.stops.stop(ticket, { by: peer });
  const undecided = await tx.deliveries.undecidedRequests({ thread: task.thread });
  const own = undecided.filter((request) => task.requests.includes(request.id));
  for (const request of await tx.deliveries.take(ROUTER, own))
    await tx.triggers.record(request.id, { kind: 'withdrawn', by: labelOfPeer(peer) });
  await tx.peerTasks.markCanceled(id);
  await tx.audit.add(peer, 'peer task cancelled', id);
  return ownTask(tx, peer, id);
}
