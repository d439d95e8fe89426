/**
 * A call is one thing that a Ticket has asked of a machine or of the server. Calls that can take long, such as
 * commands, are Jobs. inputs.ts has what can be asked, and results.ts what can be answered.
 */
import { z } from 'zod';
import { issueKey } from '../forge/forge.js';
import { coAuthor } from '../machines/co-authors.js';
import { principal } from '../machines/machines.js';
import { oneLine } from '../text.js';
import { type Approval, verdict } from './approvals.js';
import { attachment } from './attachments.js';
import { callInput, type CallInput, ticketId } from './inputs.js';
import type { CallResult } from './results.js';

/** A Job that takes longer than this is recorded as running. The rest of its Worker's wait is a timer of Temporal's. */
export const JOB_GRACE_MS = 3000;

/** The machine name of the Jobs that the server does itself. No real machine can have this name. */
export const SERVER = '(server)';

export interface Call {
  id: string;
  ticket: string;
  machine: string;
  input: CallInput;
  result: CallResult | null;
  cancelled: boolean;
  at: Date;
  /** How long the Worker waits for the Job, and when that wait is over. The time is known once the Job runs. */
  waitMs: number;
  waitsUntil: Date | null;
  /** The earlier Job of the same step whose wait must be over before this call begins. */
  follows: string | null;
  /** The output that the Worker has been shown of the Job before its end. */
  shown: string | null;
}

export function isSettled({ result }: Pick<Call, 'result'>): boolean {
  return result !== null && result.kind !== 'running' && result.kind !== 'approval';
}

export const awaitsApproval = ({ result }: Call): boolean => result?.kind === 'approval';

export const isMerge = (call: Call): call is Call & { input: { kind: 'forge'; action: 'merge' } } =>
  call.input.kind === 'forge' && call.input.action === 'merge';

/** The server asks for approval of three things: to merge, to open an address, and to send a peer a message. */
export const asksToMerge = ({ machine, action }: Approval): boolean =>
  machine === SERVER && !action.address && !action.peer;

/** A merge that waits for checks tells people so itself, and needs nothing of its Worker until it ends. */
export const isMerging = (call: Call): boolean => isMerge(call) && !isSettled(call) && !awaitsApproval(call);

export function jobState({ result }: Pick<Call, 'result'>): string {
  if (result === null) return 'starting';
  if (result.kind === 'approval') return 'awaiting approval';
  if (result.kind !== 'ended') return result.kind === 'text' ? 'answered' : result.kind;
  return result.ending.how === 'exited' ? `exited ${result.ending.code}` : result.ending.how;
}

export function commandOf({ input }: Pick<Call, 'input'>, maxChars: number): string {
  if (input.kind === 'mcp')
    return oneLine(`${input.server} ${input.tool} ${JSON.stringify(input.arguments)}`, maxChars);
  if (input.kind === 'web') return oneLine('url' in input ? `open ${input.url}` : `search ${input.query}`, maxChars);
  if (input.kind === 'peer') return oneLine(`ask ${input.peer}: ${input.text}`, maxChars);
  // What a Worker types is left out, because it may be a password.
  if (input.kind === 'browser')
    return oneLine(['browser', input.action, input.url, input.target].filter(Boolean).join(' '), maxChars);
  if (input.kind === 'preview') return oneLine(`preview port ${input.port}`, maxChars);
  if (input.kind === 'job') return oneLine(`job ${input.action} ${input.job}`, maxChars);
  if (input.kind === 'push') return commandOf({ input: input.next }, maxChars);
  if (input.kind === 'forge') {
    return oneLine(
      `${input.action} ${'number' in input && input.number ? issueKey(input.repo, input.number) : input.repo}`,
      maxChars,
    );
  }
  return oneLine(
    input.kind === 'bash' ? input.command : `${input.kind} ${'path' in input ? input.path : ''}`,
    maxChars,
  );
}

/** Whether code made the call, and not the Worker's model. The Worker takes no step while one of these is open. */
export function isHousekeeping({ input }: Call): boolean {
  return input.kind === 'bash'
    ? input.setUp === true
    : ['prepare', 'collect', 'compare', 'pack', 'close', 'end'].includes(input.kind);
}

const claimedCall = z.object({
  id: z.string().regex(/^(job|call)_\w{1,40}$/),
  /** The Ticket in whose folder the call runs. For a subagent's call this is the parent. */
  ticket: ticketId,
  for: principal,
  /** Whom the commits of a command credit. */
  coAuthor: coAuthor.optional(),
  /** Names the newest hand-over of a private Ticket, if there has been one. */
  handover: z.string().optional(),
  workspace: z.string().nullable(),
  input: callInput,
  /** The files that belong in the Ticket's workbench. */
  attachments: z.array(attachment).optional(),
  /** The call must not begin. If it has begun, the daemon must end it. */
  cancelled: z.boolean(),
  /** The id of the disk whose daemon first claimed the call. A daemon on any other disk cannot know whether it ran. */
  disk: z.string(),
  /** What was decided on the server. It counts only where the machine's policy says so. */
  approved: z
    .object({
      verdict,
      by: z.string().max(256),
      /** Who has allowed the request's hosts for good, under the name by which this machine knows them. */
      hostsKeptBy: z.string().max(256).optional(),
    })
    .nullable(),
});
export type ClaimedCall = z.infer<typeof claimedCall>;

/** `call` is null when there is nothing left to do for it. */
export const claimResponse = z.object({ call: claimedCall.nullable() });
