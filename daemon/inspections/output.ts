/** Reads a Job's log for a person, who follows it page by page while it grows. */
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { Refusal } from '../../domain/errors.js';
import { OUTPUT_PAGE_BYTES, type InspectionResult } from '../../domain/machines/inspections.js';
import { count } from '../../domain/text.js';
import { readRecord } from '../../runtime/files.js';
import { type Overflow, TAIL_BYTES } from '../jobs/folder.js';
import type { Job } from '../jobs/job.js';
import { printable, sizeOf } from '../jobs/output.js';

const LEAD_BYTES = 4096;
const NEWLINE = 0x0a;

async function bytesOf(file: string, from: number, to: number): Promise<Buffer> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(to - from), 0, to - from, from);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/**
 * How many of these bytes to return: whole lines, so that no escape sequence or secret is cut in two, or else whole
 * characters.
 */
function wholeLength(bytes: Buffer): number {
  const lines = bytes.lastIndexOf(NEWLINE) + 1;
  if (lines > 0) return lines;
  const decoder = new StringDecoder();
  decoder.write(bytes);
  return decoder.end() === '' ? bytes.length : bytes.findLastIndex((byte) => byte >= 0xc0);
}

function pastTheLimit(job: Job, size: number): string {
  const overflow = readRecord<Overflow>(job.files.overflow);
  if (!overflow) return '';
  const lost = overflow.totalBytes - size - TAIL_BYTES;
  const tail = printable(Buffer.from(overflow.tailBase64, 'base64').subarray(Math.max(0, -lost)));
  return lost > 0 ? `\n[The log was full, and ${count(lost, 'byte')} were not kept.]\n${tail}` : tail;
}

export async function outputFrom(job: Job, offset: number): Promise<InspectionResult<'output'>> {
  // This is read before the log's size, because the runner writes its last byte before it ends.
  const growing = job.hasRunner;
  if (!existsSync(job.files.log)) {
    if (growing || !job.hasBegun) return { lead: '', text: '', next: offset, done: !growing };
    throw new Refusal('its log is not there any more');
  }
  const size = sizeOf(job.files.log);
  if (offset > size) return { lead: '', text: '', next: offset, done: !growing };

  const page = await bytesOf(job.files.log, offset, Math.min(size, offset + OUTPUT_PAGE_BYTES));
  const done = !growing && offset + page.length === size;
  const length = done ? page.length : wholeLength(page);
  const before = await bytesOf(job.files.log, Math.max(0, offset - LEAD_BYTES), offset);
  const end = done ? pastTheLimit(job, size) : '';
  return {
    lead: printable(before.subarray(before.lastIndexOf(NEWLINE) + 1)),
    text: printable(page.subarray(0, length)) + end,
    // After the overflow text, `next` points past the log, so that asking again does not repeat that text.
    next: offset + length + (end ? 1 : 0),
    done,
  };
}
