/** A model's verdict on whether a Worker is getting anywhere. */

export const VERDICTS = ['progressing', 'looping', 'drifting'] as const;

/** Why a Worker is reviewed before its regular review is due. */
export type Suspicion = 'repeats' | 'errors' | 'spending' | 'recheck';

export interface Review {
  ticket: string;
  step: number;
  suspicion: Suspicion | null;
  /** `unclear`: the model gave no verdict that held up. */
  verdict: (typeof VERDICTS)[number] | 'unclear';
  reason: string;
  evidence: string[];
  /** When the steps were read. */
  at: Date;
}
