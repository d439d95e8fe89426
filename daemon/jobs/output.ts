/** Reads a Job's log for a model: bounded, printable, and honest about what is missing. */
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { count } from '../../domain/text.js';
import { readRecord } from '../../runtime/files.js';
import { HEAD_BYTES, jobFiles, type Overflow, TAIL_BYTES } from './folder.js';

const PAGE_BYTES = HEAD_BYTES + TAIL_BYTES;
const MAX_CONTINUATION_BYTES = 3;

export function printable(bytes: Buffer): string {
  return stripVTControlCharacters(bytes.toString('utf8'))
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '\uFFFD')
    .replace(/\uFFFD{8,}/g, (run) => `[${run.length} unprintable]`);
}

/** Moves an offset forward to where a character begins. */
function characterStart(bytes: Buffer, offset: number): number {
  let at = offset;
  while (at - offset < MAX_CONTINUATION_BYTES && ((bytes[at] ?? 0) & 0xc0) === 0x80) at++;
  return at;
}

function slice(file: string, offset: number, length: number): { text: string; start: number; end: number } {
  const fd = openSync(file, 'r');
  try {
    const buffer = Buffer.alloc(length + MAX_CONTINUATION_BYTES);
    const bytes = buffer.subarray(0, readSync(fd, buffer, 0, buffer.length, offset));
    const from = offset === 0 ? 0 : characterStart(bytes, 0);
    const to = Math.min(bytes.length, characterStart(bytes, length));
    return { text: printable(bytes.subarray(from, to)), start: offset + from, end: offset + to };
  } finally {
    closeSync(fd);
  }
}

export const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
const readOn = (folder: string, offset: number) =>
  `job({job: "${basename(folder)}", action: "output", offset: ${offset}})`;

/** All of the output if it is short; otherwise its start and its end. */
export function summariseOutput(folder: string): string {
  const files = jobFiles(folder);
  const size = sizeOf(files.log);
  if (size === 0) return '';
  if (size <= PAGE_BYTES) return slice(files.log, 0, size).text;

  const head = slice(files.log, 0, HEAD_BYTES);
  const overflow = readRecord<Overflow>(files.overflow);
  const tail = overflow
    ? printable(Buffer.from(overflow.tailBase64, 'base64'))
    : slice(files.log, size - TAIL_BYTES, TAIL_BYTES).text;
  const missing = count((overflow?.totalBytes ?? size) - head.end - TAIL_BYTES, 'byte');
  const kept = overflow ? ` Only the first ${count(size, 'byte')} and this end were kept.` : '';
  return `${head.text}\n[${missing} left out.${kept} Read on with ${readOn(folder, head.end)}, or search ${files.log}]\n${tail}`;
}

export function pageOfOutput(folder: string, offset: number): string {
  const files = jobFiles(folder);
  const size = sizeOf(files.log);
  if (offset >= size) return `[The log has ${count(size, 'byte')}, so there is nothing at ${offset}.]`;
  const { text, start, end } = slice(files.log, offset, PAGE_BYTES);
  const next = end < size ? `Read on with ${readOn(folder, end)}` : 'That is all that the log holds.';
  return `${text}\n[Bytes ${start} to ${end} of ${size}. ${next}]`;
}
