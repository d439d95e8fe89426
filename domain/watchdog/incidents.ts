/** What the Watchdog finds, and how an incident moves from one patrol to the next. */

/** The Watchdog's name as an actor, and as a recipient of deliveries. */
export const WATCHDOG = 'watchdog';

/** The ids of the transcripts of the Watchdog's reviews of a Ticket, and of its conversation in a Thread. */
export const reviewsOf = (ticket: string): string => `review:${ticket}`;
export const consultationOf = (thread: string): string => `${WATCHDOG}:${thread}`;

/**
 * - `retry` wakes a workflow.
 * - `rebuild` replaces a workflow, or a part that `start` runs. Neither holds anything that the store does not.
 * - `nudge` tells a Worker what was seen.
 * - `restart` gives it a clean summary in place of its context, in the same clone.
 * - `pause` holds it, and asks a person.
 */
export const RUNGS = ['retry', 'rebuild', 'nudge', 'restart', 'pause'] as const;
export type Rung = (typeof RUNGS)[number];

export interface Handling {
  ladder: Rung[];
  /** What a person can do once the ladder has not helped. */
  remedy: string;
  /** The remedy for a private Ticket, to which owners cannot write. */
  ifPrivate?: string;
}

const SEE_LOG = "The Temporal worker's log and the workflow's page in Temporal's Web UI have the cause.";
const WORKER_OFF_TRACK: Handling = {
  ladder: ['nudge', 'restart', 'pause'],
  remedy: 'Write in its Thread to steer it, or say `continue {ticket}` or `stop {ticket}`.',
  ifPrivate: 'It is private, so only its person can steer it. You can say `continue {ticket}` or `stop {ticket}`.',
};

export const KINDS = {
  'database-down': {
    ladder: ['rebuild'],
    remedy: 'Check that it runs, that its disk has room, and DATABASE_URL. New messages are refused meanwhile.',
  },
  'temporal-down': { ladder: ['rebuild'], remedy: 'Start it, or check TEMPORAL_ADDRESS. Messages are kept meanwhile.' },
  'api-down': { ladder: ['rebuild'], remedy: 'Start `super-agent api`, or see its log.' },
  'no-poller': { ladder: ['rebuild'], remedy: 'Start it, or see its log. The work waits meanwhile.' },
  'failing-workflow': { ladder: ['rebuild'], remedy: SEE_LOG },
  'retry-storm': { ladder: ['rebuild'], remedy: SEE_LOG },
  'missing-router': { ladder: ['rebuild'], remedy: SEE_LOG },
  'missing-workflow': { ladder: ['rebuild'], remedy: SEE_LOG },
  undelivered: { ladder: ['retry', 'rebuild'], remedy: SEE_LOG },
  'stalled-ticket': { ladder: ['retry', 'rebuild'], remedy: SEE_LOG },
  'stuck-outbox': { ladder: ['retry', 'rebuild'], remedy: SEE_LOG },
  'dead-channel': {
    ladder: ['retry'],
    remedy: '`super-agent channels` shows more. What is to be sent waits meanwhile.',
  },
  'offline-machine': { ladder: ['rebuild'], remedy: 'Start its daemon, or revoke it if it is gone for good.' },
  'provider-outage': { ladder: [], remedy: 'Nothing is lost, and work goes on by itself once a model answers.' },
  spending: { ladder: [], remedy: 'If that is not wanted, stop those Tickets or lower `limits` in settings.' },
  looping: WORKER_OFF_TRACK,
  drifting: WORKER_OFF_TRACK,
  'patrols-stopped': { ladder: [], remedy: "See the Watchdog's log, and whether its Schedule is paused in Temporal." },
  'failing-review': {
    ladder: [],
    remedy: "The Watchdog's log has the reasons. SUPER_AGENT_WATCHDOG_MODEL names another model.",
  },
  'failing-check': { ladder: [], remedy: "The Watchdog's log has the cause." },
} satisfies Record<string, Handling>;
export type IncidentKind = keyof typeof KINDS;

export interface Repair {
  at: string;
  rung: Rung;
  /** What was done, as in "nudged the Worker". */
  text: string;
  step?: number;
}

export type IncidentState = 'repairing' | 'escalated' | 'closed';

export interface Incident {
  id: string;
  kind: IncidentKind;
  subject: string;
  ticket: string | null;
  privateTo: string | null;
  state: IncidentState;
  text: string;
  evidence: string[];
  repairs: Repair[];
  /** How many patrols in a row have not found the fault. */
  clean: number;
  /** The state that the owners have last been told of. */
  told: IncidentState | null;
  /** The state that was last posted to the alarm's address. */
  rang: IncidentState | null;
  /**
   * For each owner, the Thread in which they were told, or null if they were told directly while the outbox was down.
   */
  threads: Record<string, string | null>;
  acknowledgedBy: string | null;
  openedAt: Date;
  closedAt: Date | null;
}

/** One clean patrol may be luck, and a fault that comes and goes should be one incident. */
export const CLEAN_PATROLS_TO_CLOSE = 2;

const LONGEST_REBUILD_INTERVAL_MS = 3_600_000;
/** An incident that lasts for months keeps only its newest repairs. */
export const MAX_REPAIRS_KEPT = 20;

/**
 * The repairs to try now, mildest first. Returns null while the last repair of a workflow or a part needs time to work.
 * A Worker's repair needs no such time, because its findings come from the steps that it has taken since.
 */
export function rungsDue(
  { kind, state, repairs }: Pick<Incident, 'kind' | 'state' | 'repairs'>,
  { ladder: allowed, patience }: { ladder: Rung[]; patience: number },
  nowMs = Date.now(),
): Rung[] | null {
  const { ladder }: Handling = KINDS[kind];
  const last = repairs.at(-1);
  const sinceMs = last && last.step === undefined ? nowMs - Date.parse(last.at) : Infinity;
  if (sinceMs < patience) return null;
  // If a Worker strays again after a person has ended its pause, the repairs start over with the mildest.
  const climbed = !last || last.rung === 'pause' ? 0 : ladder.indexOf(last.rung) + 1;
  // Telling a person does not end the attempts: a rebuild is repeated, at growing intervals.
  const rebuildsAgain =
    last?.rung === 'rebuild' &&
    state === 'escalated' &&
    sinceMs >= Math.min(patience * 2 ** repairs.length, LONGEST_REBUILD_INTERVAL_MS);
  return (rebuildsAgain ? [last.rung] : ladder.slice(climbed)).filter((rung) => allowed.includes(rung));
}
