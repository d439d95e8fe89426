/** What a call can ask of a machine or of the server. A Worker's tools take their arguments from these schemas too. */
import { z } from 'zod';
import type { ForgeInput } from '../forge/actions.js';
import { repoName } from '../forge/repo-name.js';
import { MAX_WORKSPACES } from '../machines/machines.js';
import { destinations } from '../machines/moves.js';
import { MAX_REPORT_FILES } from '../messages/files.js';
import type { Chain } from '../peers/chain.js';
import { MAX_EVIDENCE } from '../receipts/receipts.js';
import type { Report } from '../tickets/reports.js';
import { lifeMs, port } from '../previews/previews.js';
import { needs } from './approvals.js';
import { browserArguments } from './browser.js';
import { setUpInputs } from './set-up.js';

export const CHANGES_VARIABLE = 'OWNERS_CHANGES';
export const REPO_VARIABLE = 'FORGE_COPY';

const path = z.string().min(1).max(4096);
export const ticketId = z.string().regex(/^tkt_\w{1,40}$/);
export const jobId = z.string().regex(/^job_\w{1,40}$/, 'expected a job_… id');

export const branchName = z
  .string()
  .max(300)
  .regex(/^[^\s:+^~-][^\s:^~]*$/, "expected a branch's name");

/** Which of a Ticket's clones a call is about, if not the first. */
const workspace = z.string().min(1).max(300);

const seconds = z.number().nonnegative().optional();
const until = z.string().min(1).max(1000).optional();

export const bashArguments = z.object({
  command: z
    .string()
    .min(1)
    .refine((command) => !command.includes('\0'), 'a command cannot contain NUL'),
  wait: seconds.describe('Seconds to wait for it, 120 by default. 0 starts it in the background.'),
  until: until.describe('For a server: go on once it listens on this port, or prints this text.'),
  interactive: z.boolean().optional().describe('Keep stdin open, so that the job tool can type into it.'),
  needs: needs
    .optional()
    .describe('What the sandbox does not allow and this command must have. A person is asked first.'),
  why: z.string().max(1000).optional().describe('With needs: your reason, for that person.'),
});

export const jobArguments = z.object({
  job: jobId,
  action: z.enum(['wait', 'output', 'input', 'stop']),
  wait: seconds.describe('wait: seconds, 120 by default. output: seconds to wait for more.'),
  until: until.describe('wait: as in bash.'),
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

/** The Jobs for which the machine says whether they ran on the work as it is delivered. */
const evidence = z.array(jobId).max(MAX_EVIDENCE);

export const callInput = z.discriminatedUnion('kind', [
  bashArguments.extend({
    kind: z.literal('bash'),
    timeLimitMs: z.int().positive(),
    /** The owner's uncommitted changes are put, as a patch, in the file that CHANGES_VARIABLE names. */
    changes: z.boolean().optional(),
    /** The machine's copy of this repository is brought up to date, and REPO_VARIABLE names it. */
    repo: repoName.optional(),
    /** With `repo`: a pull request whose commits are wanted too. */
    pull: z.int().positive().optional(),
    /** The command is the project's `prepare` command. */
    setUp: z.boolean().optional(),
    /** With `setUp`: the Ticket's commits are first fetched from this machine, for the command to check out. */
    commitsFrom: z.string().optional(),
    /** The command starts in this workspace's clone, and `changes` and `repo` are about that. */
    workspace: workspace.optional(),
    /** With `setUp`: the machine may keep what the command builds, and answer with a text if it has reused that. */
    reuse: z.object({ inputs: setUpInputs.optional() }).optional(),
  }),
  jobArguments.extend({
    kind: z.literal('job'),
    action: z.enum(['output', 'input', 'stop']),
    /** Code asks for the output, on behalf of a wait. */
    peek: z.boolean().optional(),
    /** With `wait`: the output that the Worker has seen. */
    shown: z.string().optional(),
  }),
  readArguments.extend({ kind: z.literal('read') }),
  writeArguments.extend({ kind: z.literal('write') }),
  editArguments.extend({ kind: z.literal('edit') }),
  browserArguments.extend({ kind: z.literal('browser'), worker: z.string().max(100) }),
  z.object({ kind: z.literal('preview'), port, lifeMs }),
  z.object({
    kind: z.literal('push'),
    repo: repoName,
    branch: branchName,
    workspace: workspace.optional(),
    evidence: evidence.optional(),
    /** What the server does next, under the same Job id, once the commits have been pushed. */
    next: z.custom<ForgeInput>(),
  }),
  // Only code makes the remaining calls, never a model. `prepare` makes the Ticket's folder, `close` comes before a
  // report that ends a turn, and `end` ends the Ticket's Jobs. With `bringBack`, its branch goes to the person's
  // repository.
  z.object({
    kind: z.literal('prepare'),
    repo: repoName.optional(),
    /** The branch of `repo` at which the clone begins. */
    branch: branchName.optional(),
    /** The branch at which the Ticket was asked to begin. Unless it is `required`, a machine may lack it. */
    from: z.object({ branch: branchName, required: z.boolean() }).optional(),
    /** What the Ticket's own branch may be called, best first. */
    names: z.array(branchName).min(1).max(5).optional(),
    /** The further workspaces to clone, each with the branch at which a repository of the forge begins. */
    others: z
      .array(z.object({ workspace, branch: branchName.optional() }))
      .max(MAX_WORKSPACES - 1)
      .optional(),
    /** The Ticket has its folder, and `others` are added to it. */
    adds: z.boolean().optional(),
  }),
  // The machine sends the server the files of a report, which waits here for them, or those of the Job `ask`.
  z.object({
    kind: z.literal('collect'),
    paths: z.array(path).max(MAX_REPORT_FILES),
    report: z.custom<Report>().optional(),
    ask: jobId.optional(),
  }),
  // The machine compares evidence with the clones' HEADs, or with the files as they are. A `report` waits here for that.
  z.object({
    kind: z.literal('compare'),
    evidence,
    against: z.enum(['heads', 'files']),
    report: z.custom<Report>().optional(),
  }),
  z.object({ kind: z.literal('close'), bringBack: z.boolean(), evidence: evidence.optional() }),
  // The machine that a Ticket has left sends its commits, for the call `receiver` on its new machine.
  z.object({ kind: z.literal('pack'), receiver: jobId, destinations }),
  // With `jobs`, only those Jobs are ended, because a subagent shares its folder with others whose Jobs go on.
  z.object({
    kind: z.literal('end'),
    bringBack: z.boolean(),
    jobs: z.array(jobId).optional(),
    /** The Jobs run on if the Ticket shows a preview, and end with its last one. */
    keepPreviews: z.boolean().optional(),
  }),
]);
type MachineInput = z.infer<typeof callInput>;

/** A request to an MCP server. It is a Job that the server does, and is never sent to a machine. */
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
  /** Whether the agenda includes the text that outsiders have written in the calendar. */
  whole: boolean;
}

/** An address to read, or a query for the search provider. */
export type WebInput = { kind: 'web'; url: string; page?: number } | { kind: 'web'; query: string };

/** A message to a peer. A workflow of its own carries it, because the answer may take days. */
export interface PeerInput {
  kind: 'peer';
  peer: string;
  text: string;
  /** The earlier ask whose conversation this goes on with. */
  after?: string;
  /** How the Ticket's own request has come here. */
  chain: Chain;
}

export type ServerInput = WebInput | McpInput | ForgeInput | AgendaInput;
export type CallInput = MachineInput | ServerInput | PeerInput;
export type InputOf<Kind extends CallInput['kind']> = Extract<CallInput, { kind: Kind }>;

export const isForServer = (input: CallInput): input is ServerInput | PeerInput =>
  ['web', 'mcp', 'forge', 'agenda', 'peer'].includes(input.kind);
export const isJob = (input: CallInput): boolean =>
  isForServer(input) || input.kind === 'bash' || input.kind === 'push';
