import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import { z } from 'zod';
import { hasCode, Problem, Refusal } from '../domain/errors.js';
import { SpaceStuck } from '../domain/spaces/spaces.js';
import { embeddedDisk, isDiskFull, isDiskNearlyFull } from '../runtime/disk-space.js';
import { log } from '../runtime/log.js';
import { DiskFull, StoreUnavailable } from '../store/sql.js';

export function found<T>(thing: T | undefined, what: string): T {
  if (thing === undefined) throw new Problem(404, `There is no such ${what}.`);
  return thing;
}

/** What express and its body parser throw at a bad request. */
const requestError = z.object({
  status: z.int().min(400).max(499),
  message: z.string(),
  type: z.string().optional(),
  limit: z.number().optional(),
});

const DISK_FULL =
  "The server's disk is full, so nothing can be stored. Free some space there; work then goes on by itself, and this request can be sent again.";

/** Reads go on working on a full disk, so the readiness check has to look at the disk itself. */
export function requireDiskSpace(): void {
  if (embeddedDisk(isDiskFull)) throw new Problem(503, DISK_FULL);
}

function isCausedByFullDisk(error: unknown): boolean {
  if (error instanceof DiskFull || hasCode(error, 'ENOSPC', 'EDQUOT')) return true;
  return error instanceof StoreUnavailable && embeddedDisk(isDiskNearlyFull);
}

function toProblem(error: unknown): Problem {
  if (isCausedByFullDisk(error)) return new Problem(503, DISK_FULL);
  if (error instanceof Problem) return error;
  if (error instanceof Refusal) return new Problem(400, error.message);
  if (error instanceof SpaceStuck) return new Problem(503, error.message);
  if (error instanceof StoreUnavailable)
    return new Problem(503, 'The database is not answering. Send the same request again in a moment.');

  const { data } = requestError.safeParse(error);
  if (data?.type === 'entity.too.large') return new Problem(413, `The body may be at most ${data.limit} bytes long.`);
  if (data?.type === 'entity.parse.failed') return new Problem(400, `The body is not a JSON object: ${data.message}`);
  if (data) return new Problem(data.status, data.message);

  log.error({ err: error }, 'A request failed');
  return new Problem(500, "Super-agent ran into a fault of its own; the API's log has the details.");
}

/** Every error leaves as an RFC 9457 problem. */
export const answerWithProblem: ErrorRequestHandler = (error, _request, response, _next) => {
  const { status, message } = toProblem(error);
  if (status === 401) response.set('WWW-Authenticate', 'Bearer');
  response
    .status(status)
    .type('application/problem+json')
    .json({ type: 'about:blank', title: STATUS_CODES[status], status, detail: message });
};
