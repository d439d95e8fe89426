/** What `doctor --live` finds. */
import { messageOf } from '../errors.js';

/** `warning` means that it works, but less well than it could. `untried` means that the run could not tell. */
export type Outcome = 'ok' | 'warning' | 'failed' | 'untried';

export interface Verdict {
  outcome: Outcome;
  /** What was seen and, unless all is well, what to do. */
  detail: string;
}

export interface Diagnosis extends Verdict {
  check: string;
}

const verdict =
  (outcome: Outcome) =>
  (detail: string): Verdict => ({ outcome, detail });

export const ok = verdict('ok');
export const warning = verdict('warning');
export const failed = verdict('failed');
export const untried = verdict('untried');

/** An error fails this check alone, and holds up no other. */
export async function diagnose(check: string, work: () => Verdict | Promise<Verdict>): Promise<Diagnosis> {
  try {
    return { check, ...(await work()) };
  } catch (error) {
    return { check, ...failed(messageOf(error)) };
  }
}
