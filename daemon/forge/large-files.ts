/** Git LFS content to and from the forge. The gateway speaks the protocol, with the server's credential. */
import { createReadStream } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Refusal } from '../../domain/errors.js';
import type { LargeFile } from '../../domain/forge/forge.js';
import { REPOSITORY_HEADER } from '../../domain/machines/gateway.js';
import { oneLine } from '../../domain/text.js';
import type { CallContext } from '../call-context.js';
import { saveVerified } from '../repository/large-files.js';

async function transfer(context: CallContext, call: string, repo: string, { oid, size }: LargeFile, upload?: Readable) {
  const headers = { [REPOSITORY_HEADER]: repo, ...(upload && { 'content-length': String(size) }) };
  const request = { method: upload ? 'PUT' : 'GET', url: `/large-files/${oid}?size=${size}`, headers };
  const answer: IncomingMessage = await context.relayGit(call, request, upload ?? Readable.from([]));
  if (answer.statusCode !== 200) throw new Refusal(oneLine(await text(answer), 500));
  return answer;
}

export async function downloadLargeFile(context: CallContext, call: string, repo: string, file: LargeFile, to: string) {
  await saveVerified(await transfer(context, call, repo, file), file, to);
}

export async function uploadLargeFile(context: CallContext, call: string, repo: string, file: LargeFile, from: string) {
  await text(await transfer(context, call, repo, file, createReadStream(from)));
}
