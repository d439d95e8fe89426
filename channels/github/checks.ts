/** CI's results, in one form whether they come as statuses, as check runs or as the jobs of Actions. */
import { z } from 'zod';
import { optionalText } from '../common/optional-text.js';

export interface Check {
  name: string;
  state: 'pending' | 'passed' | 'failed';
  url: string;
  summary: string;
  /** The Actions job that has its log. */
  job?: number;
}

/** A cancelled check says nothing about the code. */
export function stateOf(word: string): Check['state'] {
  if (['failure', 'error', 'timed_out', 'startup_failure'].includes(word)) return 'failed';
  return ['success', 'neutral', 'skipped', 'cancelled', 'stale', 'warning'].includes(word) ? 'passed' : 'pending';
}

export const statusCheck = z
  .object({
    context: optionalText,
    state: optionalText,
    status: optionalText,
    description: optionalText,
    target_url: optionalText,
  })
  .transform((given): Check => ({
    name: given.context,
    state: stateOf(given.state || given.status),
    url: given.target_url,
    summary: given.description,
  }));

export const jobCheck = z
  .object({ id: z.number(), name: optionalText, conclusion: optionalText, html_url: optionalText })
  .transform(({ id, name, conclusion, html_url: url }): Check => ({
    name,
    state: stateOf(conclusion),
    url,
    summary: '',
    job: id,
  }));
