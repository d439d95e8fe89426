import { Refusal } from '../../domain/errors.js';

/** The forge has understood the request and will not do it. */
export class Declined extends Refusal {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/**
 * Makes a `catch` handler that returns `answer` if the forge declined with one of these statuses, or with any if none
 * is given.
 */
export const ifDeclined =
  <T>(answer: T, ...statuses: number[]) =>
  (error: unknown): T => {
    if (error instanceof Declined && (statuses.length === 0 || statuses.includes(error.status))) return answer;
    throw error;
  };
