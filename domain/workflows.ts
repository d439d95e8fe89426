/** The contract between workflows and everything around them. Its names are in stored histories: do not change them. */

import type { CallInput } from './calls/inputs.js';
import { CANDIDATES, ROUTER } from './messages/triggers.js';
import { FIRST_SPACE, inSpace, withoutSpace } from './spaces/keys.js';
import type { TicketDisplay } from './visibility.js';
import { WATCHDOG } from './watchdog/incidents.js';
import type { Suspicion } from './watchdog/reviews.js';

export const TASK_QUEUE = 'super-agent';
export const WATCHDOG_QUEUE = 'watchdog';
export const machineQueue = (machine: string, space = FIRST_SPACE): string => inSpace(space, `machine-${machine}`);
export const machineOfQueue = (queue: string): string => withoutSpace(queue).slice(machineQueue('').length);

export type WorkflowType =
  | 'router'
  | 'candidates'
  | 'ticket'
  | 'delivery'
  | 'sweep'
  | 'serverCall'
  | 'peerCall'
  | 'listen'
  | 'routine'
  | 'occurrence'
  | 'machine'
  | 'approvalExpiry'
  | 'previewExpiry'
  | 'budgetRelease'
  | 'spaceDeletion'
  | WatchdogWorkflow;

/** The Watchdog's workflows run on its own task queue, so that they need no other process. */
const WATCHDOG_WORKFLOWS = ['watchdog', 'review', 'consultation', 'watchdogDelivery', 'retention'] as const;
type WatchdogWorkflow = (typeof WATCHDOG_WORKFLOWS)[number];

export const queueOf = (type: WorkflowType): string =>
  (WATCHDOG_WORKFLOWS as readonly string[]).includes(type) ? WATCHDOG_QUEUE : TASK_QUEUE;

/** The recipients of deliveries other than Tickets, each with the workflow that reads them. */
export const LANES = new Map<string, WorkflowType>([
  [ROUTER, 'router'],
  [CANDIDATES, 'candidates'],
  [WATCHDOG, 'consultation'],
]);

/** The type of the workflow that empties a Thread's outbox. */
export const deliveryOf = ({ watchdog }: { watchdog: boolean }): WorkflowType =>
  watchdog ? 'watchdogDelivery' : 'delivery';

/** The key names the workflow's context, Ticket, Thread, Job, source, routine, machine or space. A workflow that exists once has none. */
export const workflowId = (space: string, type: WorkflowType, key?: string): string =>
  inSpace(space, key ? `${type}-${key}` : type);

export const keyOfWorkflow = (id: string, type: string): string | undefined =>
  withoutSpace(id).slice(type.length + 1) || undefined;

export type WakeReason =
  /** The store has something new for the workflow: a Trigger, an answer, a call or a message to send. */
  | 'message'
  /** For the Router, a Worker slot may be free or wanted. For a Ticket, it has been granted a slot. */
  | 'slots'
  /** The activity in flight is of no more use, and is to be cancelled. */
  | 'stop'
  /** The sweep has found work that has waited too long. */
  | 'sweep'
  /** A process has started, the settings have changed or the Watchdog is repairing, so any wait may be over. */
  | 'restart'
  /** A daemon is back, and may know nothing of the activities that it had. */
  | 'reattach'
  /** A Ticket's status or origin has changed. This reason alone never starts a workflow. */
  | 'status'
  /** A new day has begun, with a new budget. */
  | 'midnight';

/**
 * Tells a workflow to look in the store. Losing or repeating a wake-up does no harm, because the store has the work and
 * the sweep repeats the wake-up.
 */
export interface Wakeup {
  /** The key of the workflow's space. A space's store and activities add their own. */
  space?: string;
  workflow: WorkflowType;
  key?: string;
  reason: WakeReason;
  /** The id of what caused the wake-up, for people who read histories. */
  id?: string;
}

export const WAKE_SIGNAL = 'wake';
export interface Wake {
  reasons: WakeReason[];
  ids: string[];
}

export const SLOTS_QUERY = 'slots';
export const STATE_QUERY = 'state';

/** The Tickets that hold a Worker slot, each with the number of slots that it has been granted so far. */
export type Slots = Record<string, number>;

export interface SlotChanges {
  /** What the Router passes to get the changes after these. */
  position: number;
  granted: Slots;
  released: string[];
}

/** The model is out of reach. Nothing was consumed; try again later, and not before `retryAfterMs`. */
export interface Paused {
  next: 'pause';
  retryAfterMs?: number;
}

export type RoundResult = { next: 'round' } | { next: 'wait'; waitMs?: number } | Paused;

export type StepResult =
  | Paused
  | {
      next: 'step' | 'wait' | 'end';
      /** For each machine, the calls that it has yet to finish, in order. */
      open: Record<string, string[]>;
      /** The Ticket's subagents that are working. */
      subagents: string[];
      /** Step again after this long even if nothing happens. */
      waitMs?: number;
    };

/** A step's result, with what Temporal's Web UI is to show. Histories of format 8 have neither field. */
export type DescribedStep = StepResult & {
  /** This is absent if what the workflow displays is still correct. */
  display?: TicketDisplay;
  /** The kind of each open call, by its id. */
  kinds?: Record<string, CallInput['kind']>;
};

/** When to look at a peer's task again, unless its stream says so sooner. */
export interface NextLook {
  waitMs: number;
  canStream: boolean;
}

export interface ServerActivities {
  /** Decides on one batch of a Router's deliveries. A workflow of format 8 names no context, and is the team's. */
  route: (context?: string) => Promise<RoundResult>;
  /** Decides on one batch of the candidates whose Threads have fallen quiet. */
  judge: (context?: string) => Promise<RoundResult>;
  /** Gives free slots to queued Tickets, and returns what has changed among the context's since that position. */
  grantSlots: (context?: string, after?: number) => Promise<SlotChanges>;
  /** Does the next thing that is due on a Ticket: at most one model call. `shown` is what its workflow displays. */
  step: (ticket: string, shown?: TicketDisplay | null) => Promise<DescribedStep>;
  /** Does a Job for an MCP server, the forge or a calendar, and stores its result. */
  serve: (job: string) => Promise<void>;
  /** Sends an ask to its peer, looks at its task, or cancels that. Returns null if nothing more is due. */
  tendAsk: (job: string) => Promise<NextLook | null>;
  /** Waits up to a minute for the peer to end its turn. Returns false if its stream broke before that. */
  followAsk: (job: string) => Promise<boolean>;
  /** Takes in what has arrived from a source, and polls it if that is due. Returns the time until the next poll. */
  listen: (source: string) => Promise<number | null>;
  /** Brings Temporal in step with a routine, and fires a one-off that is due. Returns the wait until it is due. */
  tendRoutine: (routine: string) => Promise<number | null>;
  /** Fires a repeating routine's newest occurrence up to that time. */
  fireRoutine: (routine: string, nowMs: number) => Promise<void>;
  /** Starts a machine on demand, or tears it down, whichever is due. */
  tendMachine: (machine: string) => Promise<void>;
  /** Sends a Thread's oldest unsent message. Returns true if there are more. */
  sendNext: (thread: string) => Promise<boolean>;
  /** Closes the approvals whose time is up. Returns the wait until the next expiry, or null if none is pending. */
  expireApprovals: () => Promise<number | null>;
  /** Ends the previews whose time is up. Returns the wait until the next end, or null if none is being shown. */
  expirePreviews: () => Promise<number | null>;
  /** Queues the Tickets whose budget allows work again. Returns the wait until midnight. */
  releaseBudgets: (newDay: boolean) => Promise<number>;
  /** Wakes the workflows whose work has waited too long or, after a restart, all that have work. */
  sweep: (afterRestart: boolean) => Promise<void>;
  /** Stops a doomed space's work, and removes all that there is of it. */
  deleteSpace: (key: string) => Promise<void>;
  /** Does nothing, which shows the Watchdog that a Temporal worker takes tasks. */
  ping: () => Promise<void>;
}

/** A Worker whose steps a model should look at. */
export interface DueReview {
  ticket: string;
  suspicion: Suspicion | null;
}

export interface WatchdogActivities extends Pick<ServerActivities, 'sendNext'> {
  /** Returns how long to wait after a sleep or an outage before delays count again, and how long a ping may take. */
  prepare: () => Promise<{ waitMs: number; pingMs: number }>;
  /** Runs every check, and advances each incident. Returns null if a sleep or an outage interrupted the patrol. */
  patrol: (pinged: boolean) => Promise<DueReview[] | null>;
  /** Tells the owners of the incidents that need them or are over. */
  announce: () => Promise<void>;
  /** Stores a model's verdict on a Worker's recent steps. */
  review: (due: DueReview) => Promise<void>;
  /** Answers the oldest question to the Watchdog. Returns true if there are more. */
  consult: () => Promise<boolean>;
  /** Deletes one batch of the rows that are past their retention. Returns true if there may be more. */
  prune: () => Promise<boolean>;
}

export interface DaemonActivities {
  /** Does the calls in order, giving each command a few seconds to end. Returns the Jobs that still run. */
  runCalls: (ticket: string, calls: string[]) => Promise<string[]>;
  /** Returns once the Job's result is in the store. */
  awaitJob: (ticket: string, job: string) => Promise<void>;
}
