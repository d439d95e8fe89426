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

/** For a `catch` in which some of the forge's refusals are an answer. */
export const ifDeclined =
  <T>(answer: T, ...statuses: number[]) =>
  (error: unknown): T => {
    if (error instanceof Declined && (statuses.length === 0 || statuses.includes(error.status))) return answer;
    throw error;
  };
