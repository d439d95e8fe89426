/** What one patrol's checks find. */
import type { Wakeup } from '../workflows.js';
import type { IncidentKind } from './incidents.js';

/** A workflow, by what it takes to start it again. */
export type WorkflowTarget = Pick<Wakeup, 'workflow' | 'key'>;

export interface Finding {
  kind: IncidentKind;
  subject: string;
  /** Every owner reads it, so it holds ids and never anyone's words. */
  text: string;
  evidence?: string[];
  /** For a subagent, its parent. */
  ticket?: string;
  /** What `retry` and `rebuild` work on. */
  workflows?: WorkflowTarget[];
  /** The part of `start` that `rebuild` restarts. */
  part?: string;
  /** How many steps the Worker has taken. */
  step?: number;
  /** It may or may not be so. That keeps an incident open, but neither opens one nor climbs its ladder. */
  undecided?: boolean;
}
