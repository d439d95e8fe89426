/** The A2A server for one peer, apart from any transport. It loads the SDK, so import it only when it is needed. */
import { AgentCard, type ListTasksRequest, type SendMessageRequest, type StreamResponse, TaskState } from '@a2a-js/sdk';
import { PushNotificationNotSupportedError, UnsupportedOperationError } from '@a2a-js/sdk/errors';
import type { A2ARequestHandler } from '@a2a-js/sdk/server';
import { z } from 'zod';
import type { StoredFile } from '../../domain/messages/files.js';
import { agentCard } from '../../domain/peers/card.js';
import { peerId, peerNamed } from '../../domain/peers/peers.js';
import { isAtRest, isOver, type PeerTask } from '../../domain/peers/tasks.js';
import type { Database } from '../../store/database.js';
import { eventsBetween, follow } from './follow.js';
import { asTask, fileParts, type Snapshot, STATES } from './present.js';
import { historyLength, optionalName, parseParams, readRequest } from './requests.js';
import { cancel, currentTask, type PeerTables, refresh, take } from './tasks.js';

export interface HandlerOptions {
  /** The address that the card names. */
  url?: string;
  /** Where the peer can fetch a file. Without this, every file goes in the answer itself. */
  urlOf?: (file: StoredFile) => string;
  /** Ends a stream, and has a call that waits answer with the task as it is. */
  signal?: AbortSignal;
}

const ofTask = z.object({ id: z.string().min(1, "it needs a task's id").max(200), historyLength });

const listing = z.object({
  contextId: optionalName,
  status: z.literal([TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_AUTH_REQUIRED, ...Object.values(STATES)], {
    error: 'expected a state, such as TASK_STATE_WORKING',
  }),
  pageSize: z.int().min(1).max(100).default(50),
  pageToken: z.string().regex(/^(\d{1,15}\.\w+)?$/, "expected the last page's nextPageToken"),
  statusTimestampAfter: z.iso.datetime({ offset: true }).optional(),
  includeArtifacts: z.boolean().default(false),
  historyLength,
});

const tokenOf = ({ changedAt, id }: PeerTask) => `${changedAt.getTime()}.${id}`;

function positionOf(token: string) {
  const [time, id] = token.split('.');
  return id === undefined ? undefined : { changedAt: new Date(Number(time)), id };
}

const noPush = () =>
  Promise.reject(new PushNotificationNotSupportedError('There are no push notifications. Use SubscribeToTask.'));

/** The caller vouches that the requests are this peer's. They are refused while the settings do not list it. */
export function peerHandler(
  db: Database<PeerTables>,
  name: string,
  { url = '', urlOf, signal }: HandlerOptions = {},
): A2ARequestHandler {
  const { read } = db;
  const peer = peerId(name);
  const partsOf = (within: 'answer' | 'event') => fileParts(read, within, urlOf);
  const snapshotOf = async (task: PeerTask): Promise<Snapshot> => ({
    task,
    history: await read.peerTasks.history(task),
  });

  async function requireListed(): Promise<void> {
    if (!peerNamed(await read.settings.current(), name))
      throw new UnsupportedOperationError(
        `"${name}" is not among its peers. An owner there can add it to the settings.`,
      );
  }

  async function current(id: string): Promise<Snapshot> {
    await requireListed();
    return snapshotOf(await currentTask(db, peer, id));
  }

  async function accept({ message, configuration }: SendMessageRequest): Promise<string> {
    await requireListed();
    parseParams(z.object({ historyLength }), configuration ?? {});
    if (configuration?.taskPushNotificationConfig) await noPush();
    return take(db, peer, readRequest(message));
  }

  /** The task, then its changes until it comes to rest. `endsAtOnce` sees the first snapshot. */
  async function* stream(
    id: string,
    endsAtOnce: (task: PeerTask) => boolean,
    length?: number,
  ): AsyncGenerator<StreamResponse, void> {
    let before: Snapshot | undefined;
    for await (const now of follow(db.feed, () => current(id), signal)) {
      const ends = before ? isAtRest(now.task.state) : endsAtOnce(now.task);
      if (before) yield* eventsBetween(before, now, partsOf('event'));
      else yield { payload: { $case: 'task', value: await asTask(now, length, partsOf('event')) } };
      if (ends) return;
      before = now;
    }
  }

  async function listTasks(params: ListTasksRequest) {
    await requireListed();
    const { contextId, status, pageSize, pageToken, statusTimestampAfter, ...shown } = parseParams(listing, params);
    const states = (Object.keys(STATES) as PeerTask['state'][]).filter((state) => STATES[state] === status);
    const filter = {
      context: contextId,
      states: status === TaskState.TASK_STATE_UNSPECIFIED ? undefined : states,
      since: statusTimestampAfter === undefined ? undefined : new Date(statusTimestampAfter),
    };
    await refresh(db, peer);
    const found = await read.peerTasks.list(peer, filter, pageSize + 1, positionOf(pageToken));
    const page = found.slice(0, pageSize);
    const toPart = shown.includeArtifacts ? partsOf('answer') : undefined;
    const tasks = [];
    for (const task of page) tasks.push(await asTask(await snapshotOf(task), shown.historyLength, toPart));
    const nextPageToken = found.length > pageSize ? tokenOf(page.at(-1)!) : '';
    return { tasks, nextPageToken, pageSize, totalSize: await read.peerTasks.count(peer, filter) };
  }

  return {
    async getAgentCard() {
      return AgentCard.fromJSON(agentCard((await read.settings.current()).name, url));
    },

    async sendMessage(params) {
      const id = await accept(params);
      const { returnImmediately, historyLength: length } = params.configuration ?? {};
      if (!returnImmediately)
        for await (const { task } of follow(db.feed, () => current(id), signal)) if (isAtRest(task.state)) break;
      return asTask(await current(id), length, partsOf('answer'));
    },

    async *sendMessageStream(params) {
      yield* stream(await accept(params), ({ state }) => isAtRest(state), params.configuration?.historyLength);
    },

    async *resubscribe(params) {
      yield* stream(parseParams(ofTask, params).id, ({ id, state }) => {
        if (isOver(state)) throw new UnsupportedOperationError(`${id} has ended as ${state}. GetTask has its result.`);
        return false;
      });
    },

    async getTask(params) {
      const { id, historyLength: length } = parseParams(ofTask, params);
      return asTask(await current(id), length, partsOf('answer'));
    },

    async cancelTask(params) {
      await requireListed();
      const { id } = parseParams(ofTask, params);
      return asTask(await snapshotOf(await db.transaction((tx) => cancel(tx, peer, id))), undefined, partsOf('answer'));
    },

    listTasks,

    getAuthenticatedExtendedAgentCard: () =>
      Promise.reject(new UnsupportedOperationError('There is no extended card. The public one says it all.')),
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}
