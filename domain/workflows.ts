/** The contract between workflows and everything around them. Its names are in stored histories: do not change them. */

export const TASK_QUEUE = 'super-agent';
export const machineQueue = (machine: string): string => `machine-${machine}`;

export type WorkflowType =
  | 'router'
  | 'candidates'
  | 'ticket'
  | 'delivery'
  | 'sweep'
  | 'serverCall'
  | 'listen'
  | 'routine'
  | 'occurrence'
  | 'machine';

/** The Router's two and the sweep exist once. The others are keyed by their Ticket, Thread, Job, source, routine or machine. */
export const workflowId = (type: WorkflowType, key?: string): string => (key ? `${type}-${key}` : type);

export type WakeReason = 'message' | 'slots' | 'stop' | 'sweep' | 'restart';

/** "Look in the store." Losing or repeating one does no harm: the store has the work, and the sweep repeats it. */
export interface Wakeup {
  workflow: WorkflowType;
  key?: string;
  reason: WakeReason;
  /** What caused it, for people who read histories. */
  id?: string;
}

export const WAKE_SIGNAL = 'wake';
export interface Wake {
  reasons: WakeReason[];
  ids: string[];
}

export const SLOTS_QUERY = 'slots';

/** The Tickets that hold a Worker slot, each with the number of slots that it has been granted so far. */
export type Slots = Record<string, number>;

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
      /** For each machine, in order, the calls that it has yet to finish. */
      open: Record<string, string[]>;
      /** Those that are at work. */
      subagents: string[];
      /** Step again after this long even if nothing happens. */
      waitMs?: number;
    };

export interface ServerActivities {
  /** Decides on one batch of the Router's deliveries. */
  route: () => Promise<RoundResult>;
  /** Decides on one batch of the candidates whose Threads have fallen quiet. */
  judge: () => Promise<RoundResult>;
  /** Gives free slots to queued Tickets, and returns every holder. */
  grantSlots: () => Promise<Slots>;
  /** Does the next thing that is due on a Ticket: at most one model call. */
  step: (ticket: string) => Promise<StepResult>;
  /** Does a Job for an MCP server or the forge, and stores its result. */
  serve: (job: string) => Promise<void>;
  /** Takes in what has arrived from a source, and looks for more if that is due. Returns how long until it is again. */
  listen: (source: string) => Promise<number | null>;
  /** Brings Temporal in step with a routine, and fires a one-off that is due. Returns how long until it will be. */
  tendRoutine: (routine: string) => Promise<number | null>;
  /** Fires a repeating routine's newest occurrence up to that time. */
  fireRoutine: (routine: string, nowMs: number) => Promise<void>;
  /** Starts a machine on demand, or tears it down, whichever is due. */
  tendMachine: (machine: string) => Promise<void>;
  /** Sends a Thread's oldest unsent message. True if there are more. */
  sendNext: (thread: string) => Promise<boolean>;
  /** Wakes the workflows whose work has lain too long or, after a restart, all that have work. */
  sweep: (afterRestart: boolean) => Promise<void>;
}

export interface DaemonActivities {
  /** Does the calls in order, giving each command a few seconds to end. Returns the Jobs that still run. */
  runCalls: (ticket: string, calls: string[]) => Promise<string[]>;
  /** Returns once the Job's result is in the store. */
  awaitJob: (ticket: string, job: string) => Promise<void>;
}
