/** What crosses the boundary, and the approval that it may need first. */
import { Part, Role, type SendMessageRequest } from '@a2a-js/sdk';
import { approvalOf, MAX_APPROVED_COMMAND_CHARS, NO_ACCESS } from '../../domain/calls/approvals.js';
import type { CallResult } from '../../domain/calls/results.js';
import { describeMessage } from '../../domain/peers/ask-texts.js';
import type { Ask } from '../../domain/peers/asks.js';
import type { Peer } from '../../domain/peers/settings.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import { DAY_MS } from '../../domain/time.js';
import type { Slice } from '../../store/database.js';

/** An approval that was asked for before a weekend is still open after it. */
const APPROVAL_LIFE_MS = 3 * DAY_MS;

/** Returns the request for approval, or the reason why none can be made. Undefined means that the message may go. */
export async function approvalNeeded(
  read: Slice<'approvals'>,
  { id, input, files }: Ask,
  peer: Peer,
): Promise<CallResult | undefined> {
  const approval = await read.approvals.find(approvalOf(id), EVERYTHING);
  // Neither the text nor the files of an ask ever change, and `always` covers no later message.
  if (approval ? approval.state === 'once' || approval.state === 'ticket' : !peer.approval) return undefined;
  const command = describeMessage(peer.name, input.text, files);
  if (command.length > MAX_APPROVED_COMMAND_CHARS) {
    const text = `nothing was sent: a person must approve it, and can be shown ${MAX_APPROVED_COMMAND_CHARS} characters. Shorten it, or put the details in a file.`;
    return { kind: 'error', text };
  }
  const expiresAt = new Date(Date.now() + APPROVAL_LIFE_MS).toISOString();
  return { kind: 'approval', action: { command, peer: peer.name, ...NO_ACCESS }, where: 'server', expiresAt };
}

/** The message's id is the Job's, so a peer can tell a repeat. `earlier` is the ask that this one answers or follows up. */
export async function requestOf(
  read: Slice<'files'>,
  { id, input, files }: Ask,
  earlier?: Ask,
): Promise<SendMessageRequest> {
  const attached: Part[] = [];
  for (const file of files) {
    const content = { $case: 'raw', value: await read.files.bytesOf(file) } as const;
    attached.push({ content, filename: file.name, mediaType: file.type, metadata: undefined });
  }
  const task = earlier?.task ?? '';
  const isAnswer = earlier?.state === 'asking';
  const chain = [...input.chain.chain, id];
  return {
    tenant: '',
    message: {
      messageId: id,
      role: Role.ROLE_USER,
      contextId: earlier?.context ?? '',
      // A task that has ended cannot go on, so a follow-up is a new task that refers to it.
      taskId: isAnswer ? task : '',
      referenceTaskIds: task && !isAnswer ? [task] : [],
      parts: [Part.fromJSON({ text: input.text }), ...attached],
      metadata: { hops: input.chain.hops + 1, chain },
      extensions: [],
    },
    configuration: { returnImmediately: true, acceptedOutputModes: [], taskPushNotificationConfig: undefined },
    metadata: undefined,
  };
}
