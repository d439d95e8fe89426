/** The logs of CI, cut to what explains a failure. */
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../../domain/errors.js';
import type { Check } from './checks.js';
import { Repository } from './repository.js';

const MAX_LOG_BYTES = 200_000;
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/gm;

/** What follows the last error is only the runner tidying up. */
function upToFailure(log: string): string {
  const plain = stripVTControlCharacters(log).replace(TIMESTAMP, '').replaceAll('\r\n', '\n');
  const lastError = plain.lastIndexOf('##[error]');
  const end = lastError === -1 ? -1 : plain.indexOf('\n', lastError);
  return (end === -1 ? plain : plain.slice(0, end)).trimEnd();
}

/** The last `maxChars` of a log, from the start of a line unless the last line alone is too long. */
export function endOf(log: string, maxChars: number): string {
  if (log.length <= maxChars) return log;
  const end = log.slice(-maxChars);
  return end.slice(end.indexOf('\n') + 1);
}

/**
 * The log of an Actions job. Other CI services do not offer their logs through the forge, so the check's summary stands
 * in.
 */
export async function logOf(repository: Repository, { job, summary }: Check): Promise<string> {
  if (job === undefined) return summary;
  let end = Buffer.alloc(0);
  try {
    for await (const chunk of await repository.log(job)) end = Buffer.concat([end, chunk]).subarray(-MAX_LOG_BYTES);
  } catch (error) {
    // The check's failure is worth reporting even without its log.
    return `${summary}\n[The log could not be read: ${messageOf(error)}]`.trim();
  }
  return upToFailure(end.toString());
}
