/** What Temporal's Web UI shows beside workflows and activities. Like histories, summaries hold ids and kinds, and nobody's words. */
import type { CallInput } from './calls/inputs.js';
import type { Wait } from './tickets/phase.js';
import type { TicketDisplay } from './visibility.js';
import type {
  DaemonActivities,
  DescribedStep,
  ServerActivities,
  WakeReason,
  WatchdogActivities,
  WorkflowType,
} from './workflows.js';

const WORKFLOWS: Record<WorkflowType, string> = {
  router: 'The Router: decides on requests and reports, and starts Tickets',
  candidates: 'Judges the messages that were overheard',
  ticket: 'The Worker of',
  delivery: 'Sends the outbox of',
  sweep: 'Repeats the signals that were lost',
  serverCall: 'Calls an MCP server, the forge or a calendar for',
  peerCall: 'Asks a peer for',
  listen: 'Listens to',
  routine: 'Schedules',
  occurrence: 'Fires',
  machine: 'Starts or tears down the machine',
  spaceDeletion: 'Deletes the space',
  approvalExpiry: 'Closes the approvals that nobody answers in time',
  previewExpiry: 'Ends the previews whose time is up',
  budgetRelease: 'Releases the work that waits for a budget, at midnight or when settings change',
  watchdog: "The Watchdog's patrol",
  review: 'Judges the progress of',
  consultation: "Answers the owners' questions to the Watchdog",
  watchdogDelivery: "Sends the Watchdog's messages in",
  retention: 'Deletes what is past its retention',
};

export const workflowSummary = (type: WorkflowType, key?: string): string =>
  key ? `${WORKFLOWS[type]}${type === 'router' || type === 'candidates' ? ', for' : ''} ${key}` : WORKFLOWS[type];

type Activities = ServerActivities & DaemonActivities & WatchdogActivities;

/** Why a step or a round is taken: a signal, or something that the workflow has seen for itself. */
export type Cause = WakeReason | 'call' | 'check-in' | 'pause';

const CAUSES: Record<Cause, string> = {
  message: 'a message or an answer',
  slots: 'getting a slot',
  stop: 'an interruption',
  sweep: 'a reminder from the sweep',
  restart: 'a restart or new settings',
  reattach: "its daemon's return",
  status: 'a change of status',
  midnight: 'midnight',
  call: 'an answer from its machine',
  'check-in': 'waiting for its Jobs',
  pause: 'waiting for the model',
};

/** Temporal refuses a summary of over 400 bytes. */
const MAX_NAMED = 4;

const listed = (items: string[]): string =>
  items.slice(0, MAX_NAMED).join(', ') + (items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : '');

const after = (causes: Cause[]): string =>
  causes.length > 0 ? ` after ${listed(causes.map((cause) => CAUSES[cause]))}` : '';

export const stepSummary = (causes: Cause[]): string => (causes.length > 0 ? `Step${after(causes)}` : 'Next step');

export const roundSummary = (causes: Cause[]): string => `Decide on a batch${after(causes)}`;

const CALLS: Record<CallInput['kind'], string> = {
  bash: 'Run a command',
  job: 'Read, type into or stop a Job',
  read: 'Read a file',
  write: 'Write a file',
  edit: 'Edit a file',
  preview: 'Show a preview',
  browser: 'Use the browser',
  push: 'Push the branch',
  prepare: 'Prepare the folder',
  collect: 'Send the files of a report or an ask',
  compare: 'Compare the files that Jobs ran on',
  pack: 'Send the commits to another machine',
  close: 'Check the folder before a report',
  end: 'End the Jobs',
  mcp: 'Call an MCP server',
  forge: 'Call the forge',
  agenda: 'Read a calendar',
  web: 'Read or search the web',
  peer: 'Ask a peer',
};

export function callsSummary(calls: string[], kinds: DescribedStep['kinds'] = {}): string {
  return listed(calls.map((id) => `${kinds[id] ? CALLS[kinds[id]] : 'Do a call'} (${id})`));
}

const WAITS: Record<Wait, string> = {
  answer: 'an answer',
  approval: 'an approval',
  review: 'a review',
  machine: 'its machine',
  budget: 'a budget',
  peer: 'a peer',
  resume: 'someone to resume it',
};

const ORIGINS: Record<TicketDisplay['origin'], string> = {
  requested: 'A member asked for the work.',
  speculative: 'Nobody asked for the work: it is speculative.',
  guest: 'The work is for a guest.',
};

/** The details of a Ticket's workflow, in Markdown. */
export function ticketDetails(id: string, { status, waitsFor, machine, origin, parent }: TicketDisplay): string {
  return [
    `\`${id}\`${parent ? `, a subagent of \`${parent}\`,` : ''} is **${status}**${waitsFor ? ` for ${WAITS[waitsFor]}` : ''}.`,
    machine ? `Its machine is \`${machine}\`.` : 'It has no machine.',
    ORIGINS[origin],
  ].join(' ');
}

const ACTIVITIES: { [Name in keyof Activities]: (...args: Parameters<Activities[Name]>) => string } = {
  route: () => roundSummary([]),
  judge: () => 'Judge a batch of candidates',
  grantSlots: () => 'Give free slots to queued Tickets',
  step: () => stepSummary([]),
  serve: (job) => `Call an MCP server, the forge or a calendar (${job})`,
  tendAsk: (job) => `Send ${job} to its peer, look at its task, or cancel that`,
  followAsk: (job) => `Follow the peer's stream for ${job}`,
  listen: (source) => `Take in what has arrived from ${source}`,
  tendRoutine: (routine) => `Schedule ${routine}`,
  fireRoutine: (routine) => `Fire ${routine}`,
  deleteSpace: (key) => `Delete the space ${key}`,
  tendMachine: (machine) => `Start or tear down ${machine}`,
  sendNext: (thread) => `Send the next message in ${thread}`,
  expirePreviews: () => 'End the previews whose time is up',
  expireApprovals: () => 'Close the approvals whose time is up',
  releaseBudgets: (newDay) => (newDay ? "Release the new day's budget" : 'Release the Tickets that are within budget'),
  sweep: (afterRestart) => `Wake the workflows ${afterRestart ? 'that have work' : 'whose work has waited too long'}`,
  ping: () => 'Is a Temporal worker there?',
  runCalls: (_ticket, calls) => callsSummary(calls),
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
