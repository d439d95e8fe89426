/** The contract between the server and a daemon: what can be asked of a machine, and what it answers. */
import { z } from 'zod';
import { action, needs, verdict } from './approvals.js';
import { issueKey, repoName, type ForgeInput } from './forge.js';
import { principal, sandboxState } from './machines.js';
import { oneLine } from './text.js';

/** A command that ends within this time answers its own tool call; a longer one goes on as a Job in the background. */
export const JOB_GRACE_MS = 3000;

export const CHANGES_VARIABLE = 'OWNERS_CHANGES';
export const REPO_VARIABLE = 'FORGE_COPY';

/** Stands where a machine's name would, for the Jobs that the server does. No machine can be called this. */
export const SERVER = '(server)';

const path = z.string().min(1).max(4096);
export const ticketId = z.string().regex(/^tkt_\w{1,40}$/);
export const jobId = z.string().regex(/^job_\w{1,40}$/, 'expected a job_… id');

const branchName = z
  .string()
  .max(300)
  .regex(/^[^\s:+^~-][^\s:^~]*$/, "expected a branch's name");

export const bashArguments = z.object({
  command: z
    .string()
    .min(1)
    .refine((command) => !command.includes('\0'), 'a command cannot contain NUL'),
  interactive: z.boolean().optional().describe('Keep stdin open, so that the job tool can type into it.'),
  needs: needs
    .optional()
    .describe('What the sandbox does not allow and this command must have. A person is asked first.'),
  why: z.string().max(1000).optional().describe('With needs: your reason, for that person.'),
});

export const jobArguments = z.object({
  job: jobId,
  action: z.enum(['output', 'input', 'stop']),
  offset: z
    .int()
    .nonnegative()
    .optional()
    .describe('output: the byte to read from. Without it, the start and the end.'),
  text: z.string().max(16_000).optional().describe('input: what to type. End lines with \\n.'),
  close: z.boolean().optional().describe('input: close stdin afterwards.'),
});

export const readArguments = z.object({
  path,
  offset: z.int().nonnegative().optional().describe('The first line to show, counted from 1.'),
  limit: z.int().positive().optional().describe('How many lines.'),
});

export const writeArguments = z.object({ path, content: z.string() });

export const editArguments = z.object({
  path,
  edits: z
    .array(z.object({ old: z.string().min(1), new: z.string() }))
    .min(1)
    .max(100),
});

const callInput = z.discriminatedUnion('kind', [
  bashArguments.extend({
    kind: z.literal('bash'),
    timeLimitMs: z.int().positive(),
    /** The owner's uncommitted changes are put, as a patch, in the file that CHANGES_VARIABLE names. */
    changes: z.boolean().optional(),
    /** The machine's copy of this repository is brought up to date, and REPO_VARIABLE names it. */
    repo: repoName.optional(),
    /** With `repo`: a pull request whose commits are wanted too. */
    pull: z.int().positive().optional(),
    /** It is the repository's `prepare` command. */
    setUp: z.boolean().optional(),
  }),
  jobArguments.extend({ kind: z.literal('job') }),
  readArguments.extend({ kind: z.literal('read') }),
  writeArguments.extend({ kind: z.literal('write') }),
  editArguments.extend({ kind: z.literal('edit') }),
  z.object({
    kind: z.literal('push'),
    repo: repoName,
    branch: branchName,
    /** What the server does under the same id once the commits are there. */
    next: z.custom<ForgeInput>(),
  }),
  // Code asks for these three: make the Ticket's folder; close a turn; end its Jobs. `publish` brings its branch back.
  z.object({ kind: z.literal('prepare'), repo: repoName.optional(), branch: branchName.optional() }),
  z.object({ kind: z.literal('close'), publish: z.boolean() }),
  // A subagent's end names its Jobs, because the others in the folder go on.
  z.object({ kind: z.literal('end'), publish: z.boolean(), jobs: z.array(jobId).optional() }),
]);
type MachineInput = z.infer<typeof callInput>;

/** A Job too, but made by the server and never sent to a machine. */
export interface McpInput {
  kind: 'mcp';
  server: string;
  tool: string;
  arguments: Record<string, unknown>;
}

export interface AgendaInput {
  kind: 'agenda';
  person: string;
  from: number;
  to: number;
  /** Whether what outsiders have written in it is shown. */
  whole: boolean;
}

export type ServerInput = McpInput | ForgeInput | AgendaInput;
export type CallInput = MachineInput | ServerInput;
export type InputOf<Kind extends CallInput['kind']> = Extract<CallInput, { kind: Kind }>;

export const isForServer = (input: CallInput): input is ServerInput => ['mcp', 'forge', 'agenda'].includes(input.kind);
export const isJob = (input: CallInput): boolean =>
  isForServer(input) || input.kind === 'bash' || input.kind === 'push';

const skill = z.object({ kind: z.literal('skill'), name: z.string(), description: z.string(), path: z.string() });
export type Skill = z.infer<typeof skill>;

/** Where a Ticket works: in a clone of a repository, directly in a plain folder, or in an empty folder of its own. */
const place = z.object({
  type: z.enum(['clone', 'folder', 'scratch']),
  folder: z.string(),
  /** A clone's: the person's checkout. */
  source: z.string().optional(),
  /** A clone's, in place of a source: the repository on the forge. */
  repo: z.string().optional(),
  /** Why that may be out of date, or empty. */
  problem: z.string().optional(),
  pullTemplate: z.string().optional(),
  branch: z.string().optional(),
  system: z.string(),
  sandbox: sandboxState,
  /** What the owner's policy allows beyond the folder. */
  allowed: z.record(z.string(), z.array(z.string())).optional(),
  /** The text of AGENTS.md. */
  instructions: z.string().optional(),
  skills: z.array(skill).optional(),
});
export type Place = z.infer<typeof place>;

const jobEnding = z.object({
  how: z.enum(['exited', 'killed', 'stopped', 'timeout', 'flood', 'shutdown', 'unknown']),
  code: z.int().optional(),
  signal: z.string().optional(),
  /** The shell has exited, but something that it started has not. */
  leftRunning: z.boolean().optional(),
  /** Hosts and paths that it tried, as far as can be told, and that the sandbox keeps from it. */
  blocked: z.array(z.string()).optional(),
});
export type JobEnding = z.infer<typeof jobEnding>;

export const callResult = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('running'), output: z.string() }),
  z.object({ kind: z.literal('approval'), action, where: z.enum(['machine', 'server']), expiresAt: z.iso.datetime() }),
  z.object({ kind: z.literal('ended'), ending: jobEnding, output: z.string() }),
  z.object({ kind: z.literal('text'), text: z.string(), images: z.array(z.string()).optional() }),
  z.object({ kind: z.literal('error'), text: z.string() }),
  z.object({ kind: z.literal('skipped') }),
  z.object({ kind: z.literal('place'), place }),
  z.object({ kind: z.literal('pushed') }),
  z.object({
    kind: z.literal('published'),
    branch: z.string().optional(),
    uncommitted: z.array(z.string()),
    unpushed: z.boolean().optional(),
  }),
]);
/** Every result but `running` and `approval` is final. */
export type CallResult = z.infer<typeof callResult>;
export type ResultOf<Kind extends CallResult['kind']> = Extract<CallResult, { kind: Kind }>;

export interface Call {
  id: string;
  ticket: string;
  machine: string;
  input: CallInput;
  result: CallResult | null;
  cancelled: boolean;
  at: Date;
}

export function isSettled({ result }: Pick<Call, 'result'>): boolean {
  return result !== null && result.kind !== 'running' && result.kind !== 'approval';
}

export const awaitsApproval = ({ result }: Call): boolean => result?.kind === 'approval';

export function jobState({ result }: Pick<Call, 'result'>): string {
  if (result === null) return 'starting';
  if (result.kind === 'approval') return 'awaiting approval';
  if (result.kind !== 'ended') return result.kind === 'text' ? 'answered' : result.kind;
  return result.ending.how === 'exited' ? `exited ${result.ending.code}` : result.ending.how;
}

export function commandOf({ input }: Pick<Call, 'input'>, maxChars: number): string {
  if (input.kind === 'mcp')
    return oneLine(`${input.server} ${input.tool} ${JSON.stringify(input.arguments)}`, maxChars);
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
  return input.kind === 'bash' ? input.setUp === true : ['prepare', 'close', 'end'].includes(input.kind);
}

const claimedCall = z.object({
  id: z.string().regex(/^(job|call)_\w{1,40}$/),
  /** Whose folder it is done in. A subagent has none of its own. */
  ticket: ticketId,
  for: principal,
  workspace: z.string().nullable(),
  input: callInput,
  /** It must not begin; if it has begun, it must be ended. */
  cancelled: z.boolean(),
  /** The disk that claimed it first. On any other disk there is no knowing whether it ran. */
  disk: z.string(),
  /** What was decided on the server. It counts only where the machine's policy says so. */
  approved: z.object({ verdict, by: z.string().max(256) }).nullable(),
});
export type ClaimedCall = z.infer<typeof claimedCall>;

/** `call` is null when there is nothing left to do for it. */
export const claimResponse = z.object({ call: claimedCall.nullable() });
