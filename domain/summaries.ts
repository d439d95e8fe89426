/** What Temporal's Web UI shows beside workflows and activities. Like histories, these hold ids and nobody's words. */
import type { DaemonActivities, ServerActivities, WatchdogActivities, WorkflowType } from './workflows.js';

const WORKFLOWS: Record<WorkflowType, string> = {
  router: 'The Router: decides on requests and reports, and grants Worker slots',
  candidates: "The Router's second lane: judges what was overheard",
  ticket: 'The Worker of',
  delivery: 'Sends the outbox of',
  sweep: 'Repeats the signals that were lost',
  serverCall: 'Does, on the server,',
  listen: 'Listens to',
  routine: 'Keeps the time of',
  occurrence: 'Fires',
  machine: 'Starts or tears down the machine',
  watchdog: "The Watchdog's patrol",
  review: 'Judges the progress of',
  consultation: "Answers the owners' questions to the Watchdog",
  watchdogDelivery: "Sends the Watchdog's messages in",
  retention: 'Deletes what is past its time',
};

export const workflowSummary = (type: WorkflowType, key?: string): string =>
  key ? `${WORKFLOWS[type]} ${key}` : WORKFLOWS[type];

type Activities = ServerActivities & DaemonActivities & WatchdogActivities;

const MAX_CALLS_NAMED = 5;

const ACTIVITIES: { [Name in keyof Activities]: (...args: Parameters<Activities[Name]>) => string } = {
  route: () => 'Decide on a batch',
  judge: () => 'Judge a batch of candidates',
  grantSlots: () => 'Give free slots to queued Tickets',
  step: (ticket) => `Next step of ${ticket}`,
  serve: (job) => `Do ${job}`,
  listen: (source) => `Take in from ${source}`,
  tendRoutine: (routine) => `Schedule ${routine}`,
  fireRoutine: (routine) => `Fire ${routine}`,
  tendMachine: (machine) => `Start or tear down ${machine}`,
  sendNext: (thread) => `Send the next message in ${thread}`,
  sweep: (afterRestart) => (afterRestart ? 'Wake all that have work' : 'Wake those whose work has lain too long'),
  ping: () => 'Is a Temporal worker there?',
  runCalls: (_ticket, calls) =>
    `Run ${calls.slice(0, MAX_CALLS_NAMED).join(', ')}${calls[MAX_CALLS_NAMED] ? ' and more' : ''}`,
  awaitJob: (_ticket, job) => `Wait for the end of ${job}`,
  prepare: () => 'Is it too soon after a sleep or an outage?',
  patrol: () => 'Check and repair',
  announce: () => 'Tell the owners',
  review: ({ ticket, suspicion }) => `Judge ${ticket} (${suspicion ?? 'in its turn'})`,
  consult: () => 'Answer a question',
  prune: () => 'Delete a batch',
};

export const activitySummary = (type: string, args: unknown[]): string =>
  (ACTIVITIES[type as keyof Activities] as (...given: unknown[]) => string)(...args);
