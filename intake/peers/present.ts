/** A task as the protocol shows it. */
import { Artifact, Message, type Part, Role, type Task, TaskState, type TaskStatus } from '@a2a-js/sdk';
import { MAX_FILE_BYTES, type StoredFile } from '../../domain/messages/files.js';
import type { PeerTask, TaskMessage } from '../../domain/peers/tasks.js';
import type { Slice } from '../../store/database.js';

export const STATES: Record<PeerTask['state'], TaskState> = {
  submitted: TaskState.TASK_STATE_SUBMITTED,
  working: TaskState.TASK_STATE_WORKING,
  'input-required': TaskState.TASK_STATE_INPUT_REQUIRED,
  completed: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  canceled: TaskState.TASK_STATE_CANCELED,
  rejected: TaskState.TASK_STATE_REJECTED,
};

/** How many bytes of files go in it. The official client takes events of up to 4 MB, and bytes grow by a third in JSON. */
const ROOM = { answer: MAX_FILE_BYTES, event: 2 * 1024 * 1024 };

/** A task with all that has been said in it. */
export interface Snapshot {
  task: PeerTask;
  history: TaskMessage[];
}

/** Turns the files of one answer or event into parts. */
export type FileParts = (file: StoredFile) => Promise<Part>;

/** Files that no longer fit go by their address. Without `urlOf`, all go as bytes. */
export function fileParts(
  { files }: Slice<'files'>,
  within: keyof typeof ROOM,
  urlOf?: (file: StoredFile) => string,
): FileParts {
  let room = ROOM[within];
  return async (file) => {
    const part = { filename: file.name, mediaType: file.type, metadata: undefined };
    if (urlOf && file.size > room) return { ...part, content: { $case: 'url', value: urlOf(file) } };
    room -= file.size;
    return { ...part, content: { $case: 'raw', value: await files.bytesOf(file) } };
  };
}

const asMessage = ({ id: taskId, context }: PeerTask, { id, fromPeer, text }: TaskMessage): Message =>
  Message.fromJSON({
    messageId: id,
    taskId,
    contextId: context,
    role: fromPeer ? Role.ROLE_USER : Role.ROLE_AGENT,
    parts: [{ text }],
  });

export const statusWith = (task: PeerTask, state: PeerTask['state'], message?: TaskMessage): TaskStatus => ({
  state: STATES[state],
  message: message && asMessage(task, message),
  timestamp: task.changedAt.toISOString(),
});

/** The agent's last word belongs to the status, unless the peer has answered it. */
export function statusOf({ task, history }: Snapshot): TaskStatus {
  const last = history.at(-1);
  return statusWith(task, task.state, last?.fromPeer ? undefined : last);
}

/** The result of a completed task, and each file that the agent has sent, but for those that are `known` already. */
export async function artifactsOf({ task, history }: Snapshot, toPart: FileParts, known?: Snapshot) {
  const results = task.state === 'completed' ? history.filter(({ isResult }) => isResult) : [];
  const artifacts = results.map(({ id, text }) =>
    Artifact.fromJSON({ artifactId: id, name: 'result', parts: [{ text }] }),
  );
  const news = history.filter(({ id, fromPeer }) => !fromPeer && !known?.task.messages.includes(id));
  for (const file of news.flatMap(({ files }) => files))
    artifacts.push({ ...Artifact.fromJSON({ artifactId: file.id, name: file.name }), parts: [await toPart(file)] });
  return artifacts;
}

/** Without `toPart` the task has no artifacts. */
export async function asTask(snapshot: Snapshot, historyLength = Infinity, toPart?: FileParts): Promise<Task> {
  const { task, history } = snapshot;
  return {
    id: task.id,
    contextId: task.context,
    status: statusOf(snapshot),
    artifacts: toPart ? await artifactsOf(snapshot, toPart) : [],
    history: history.slice(Math.max(0, history.length - historyLength)).map((each) => asMessage(task, each)),
    metadata: undefined,
  };
}
