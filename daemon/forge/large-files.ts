/** Git LFS content to and from the forge. The gateway speaks the protocol, with the server's credential. */
import { createReadStream } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { Refusal } from '../../domain/errors.js';
import type { LargeFile } from '../../domain/forge.js';
import { REPOSITORY_HEADER } from '../../domain/gateway.js';
import { oneLine } from '../../domain/text.js';
import type { Bench } from '../bench.js';
import { keep } from '../repository/large-files.js';

async function transfer(bench: Bench, call: string, repo: string, { oid, size }: LargeFile, upload?: Readable) {
  const headers = { [REPOSITORY_HEADER]: repo, ...(upload && { 'content-length': String(size) }) };
  const request = { method: upload ? 'PUT' : 'GET', url: `/large-files/${oid}?size=${size}`, headers };
  const answer: IncomingMessage = await bench.relayGit(call, request, upload ?? Readable.from([]));
  if (answer.statusCode !== 200) throw new Refusal(oneLine(await text(answer), 500));
  return answer;
}

export async function downloadLargeFile(bench: Bench, call: string, repo: string, file: LargeFile, to: string) {
  await keep(await transfer(bench, call, repo, file), file, to);
}

export async function uploadLargeFile(bench: Bench, call: string, repo: string, file: LargeFile, from: string) {
  await text(await transfer(bench, call, repo, file, createReadStream(from)));
}
