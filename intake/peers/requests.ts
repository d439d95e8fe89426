/** Checks what a peer sends, and puts it in the store's terms. */
import { type Message, Role } from '@a2a-js/sdk';
import { RequestMalformedError, UnsupportedOperationError } from '@a2a-js/sdk/errors';
import { z } from 'zod';
import type { Attached } from '../../channels/common/files.js';
import { messageOf, parseOrRefuse } from '../../domain/errors.js';
import { MAX_FILE_BYTES, sizeInWords } from '../../domain/messages/files.js';
import { MAX_FILES, MAX_MESSAGE_CHARS } from '../../domain/messages/triggers.js';
import { type Chain, chainMetadata, isTooLong, MAX_HOPS, plainName } from '../../domain/peers/chain.js';

export interface PeerRequest {
  messageId: string;
  context?: string;
  task?: string;
  text: string;
  files: Attached[];
  chain: Chain;
}

/** Parses a part of a request. A mistake becomes the protocol's own error. */
export function parseParams<T>(schema: z.ZodType<T>, given: unknown): T {
  try {
    return parseOrRefuse(schema, given);
  } catch (error) {
    throw new RequestMalformedError(messageOf(error));
  }
}

/** The protocol leaves a text empty where it is not given. */
export const optionalName = plainName.transform((text) => text || undefined);

export const historyLength = z.int().nonnegative().optional();

const envelope = z.object({
  message: z.object({
    messageId: plainName.min(1, 'a message needs an id'),
    contextId: optionalName,
    taskId: optionalName,
    role: z.literal(Role.ROLE_USER, 'expected ROLE_USER'),
    metadata: chainMetadata.prefault({}),
  }),
});

/** An address is passed on as text and never fetched here, so a peer cannot make the server call anything. */
function textsOf({ parts }: Message): string[] {
  return parts.flatMap(({ content }) => {
    if (content?.$case === 'data') return JSON.stringify(content.value);
    return content && content.$case !== 'raw' ? content.value : [];
  });
}

function filesOf({ parts }: Message): Attached[] {
  return parts.flatMap(({ content, filename, mediaType }) => {
    if (content?.$case !== 'raw') return [];
    const bytes = content.value;
    const type = mediaType.split(';')[0]?.trim() || undefined;
    const charset = /;\s*charset="?([\w-]+)/i.exec(mediaType)?.[1];
    return { name: filename || 'file', type, charset, size: bytes.length, load: () => Promise.resolve(bytes) };
  });
}

function faultOf(text: string, files: Attached[]): string | undefined {
  if (text === '' && files.length === 0) return 'a message needs a text, data or a file';
  if (text.length > MAX_MESSAGE_CHARS)
    return `the text may be at most ${MAX_MESSAGE_CHARS} characters long; send the rest as a file`;
  if (files.length > MAX_FILES) return `a message may have at most ${MAX_FILES} files; send an archive`;
  const isTooLarge = files.reduce((total, { size = 0 }) => total + size, 0) > MAX_FILE_BYTES;
  return isTooLarge ? `a message's files may be at most ${sizeInWords(MAX_FILE_BYTES)} together` : undefined;
}

export function readRequest(message: Message | undefined): PeerRequest {
  const { messageId, contextId, taskId, metadata: chain } = parseParams(envelope, { message }).message;
  const [text, files] = [textsOf(message!).join('\n\n').trim(), filesOf(message!)];
  const fault = faultOf(text, files);
  if (fault) throw new RequestMalformedError(`message.parts: ${fault}`);
  if (isTooLong(chain))
    throw new UnsupportedOperationError(
      `This request has passed through more than ${MAX_HOPS} agents, so it is not taken. Do the work without asking further.`,
    );
  return { messageId, context: contextId, task: taskId, text, files, chain };
}
