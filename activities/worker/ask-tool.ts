/** The tool with which a Worker asks a peer. activities/peers/ does the asking. */
import { z } from 'zod';
import { type Call, isSettled, SERVER } from '../../domain/calls/calls.js';
import { jobId } from '../../domain/calls/inputs.js';
import { Refusal } from '../../domain/errors.js';
import { MAX_FILE_BYTES, MAX_REPORT_FILES, sizeInWords, type StoredFile } from '../../domain/messages/files.js';
import {
  ASK_LIFE_MS,
  describePeer,
  MAX_ASK_CHARS,
  MAX_ASKS_PER_TICKET,
  peersAskableBy,
} from '../../domain/peers/asks.js';
import { type Chain, chainOf, MAX_HOPS } from '../../domain/peers/chain.js';
import { peerId, peerNamed } from '../../domain/peers/peers.js';
import type { Peer } from '../../domain/peers/settings.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Slice } from '../../store/database.js';
import { defineTool } from '../conversation/tools.js';
import { problemWith, requireSendingFiles } from './report-files.js';
import type { State, WorkerTables } from './state.js';
import { startCall, type ToolContext, type WorkerTool } from './tool-context.js';

const askArguments = z.object({
  peer: z.string().max(100),
  text: z.string().trim().min(1).max(MAX_ASK_CHARS),
  files: z.array(z.string().min(1).max(4096)).max(MAX_REPORT_FILES).optional().describe('Paths.'),
  after: jobId.optional().describe('The Job whose question this answers, or that it follows up.'),
  wait: z.number().nonnegative().optional().describe('Seconds. By default, until it answers.'),
});

/** A Ticket that a person has asked for begins a chain. */
const NO_CHAIN: Chain = { hops: 0, chain: [] };

async function requireRoomInChain({ tx, ticket, loop }: ToolContext): Promise<Chain> {
  if ((await tx.asks.countOf(ticket.id)) >= MAX_ASKS_PER_TICKET)
    throw new Refusal(`a Ticket may send peers ${MAX_ASKS_PER_TICKET} messages. Go on without, or report that`);
  // A later request may have come a longer way than the one that started the Ticket.
  const newest = await tx.triggers.get(loop.requests.heard ?? ticket.mandate.trigger);
  const chain = chainOf(newest) ?? chainOf(await tx.triggers.get(ticket.mandate.trigger)) ?? NO_CHAIN;
  if (Math.max(chain.hops, chain.chain.length) >= MAX_HOPS)
    throw new Refusal(`this request has passed through ${MAX_HOPS} agents, and may go no further`);
  return chain;
}

async function requireAnswered({ tx, ticket }: ToolContext, job: string, { name }: Peer): Promise<void> {
  const earlier = await tx.asks.find(job);
  if (earlier?.ticket !== ticket.id || peerId(earlier.input.peer) !== peerId(name))
    throw new Refusal(`after: ${job} is not a Job in which you asked ${name}`);
  if (!isSettled(earlier)) throw new Refusal(`after: ${job} has no answer yet. Wait for it, or stop it`);
}

/** A Ticket without a folder knows its attached files only by name. Any other path is read on its machine. */
async function sortFiles(context: ToolContext, given: string[]): Promise<{ attached: StoredFile[]; paths: string[] }> {
  const { tx, ticket } = context;
  const attachments = await tx.attachments.of(ticket.id);
  const attachedAs = (each: string) =>
    attachments.find(({ id, name }) => id === each || (!ticket.place?.attachments && name === each));
  const paths = given.filter((each) => !attachedAs(each));
  if (paths.length > 0) await requireSendingFiles(context);
  return { attached: given.flatMap((each) => attachedAs(each) ?? []), paths };
}

const TOO_LARGE = `together the files are over ${sizeInWords(MAX_FILE_BYTES)}`;
const areTooLarge = (files: StoredFile[]) => files.reduce((total, { size }) => total + size, 0) > MAX_FILE_BYTES;

async function ask(peers: Peer[], args: z.infer<typeof askArguments>, context: ToolContext) {
  const { tx, ticket, lastAwaited } = context;
  const { after, wait = Infinity } = args;
  const peer = peerNamed({ peers }, args.peer.trim());
  if (!peer) throw new Refusal(`peer: you may ask ${peers.map(({ name }) => name).join(', ')}`);
  const chain = await requireRoomInChain(context);
  if (after) await requireAnswered(context, after, peer);
  const { attached, paths } = await sortFiles(context, [...new Set(args.files)]);
  if (areTooLarge(attached)) throw new Refusal(`files: ${TOO_LARGE}`);

  const input = { kind: 'peer', peer: peer.name, text: tx.asks.withoutSecrets(args.text), after, chain } as const;
  const started = await startCall(context, input, Math.round(Math.min(wait * 1000, ASK_LIFE_MS)));
  await tx.asks.add(started.call, { state: paths.length > 0 ? 'collecting' : 'unsent', files: attached });
  if (paths.length > 0)
    await tx.calls.add(ticket, { kind: 'collect', paths, ask: started.call }, { follows: lastAwaited });
  return started;
}

/** Only work that someone with authority asked for may speak to a peer, and a subagent leaves that to its Worker. */
export function askTools({ ticket }: State, settings: Settings): WorkerTool[] {
  const peers = ticket.parent || ticket.speculative ? [] : peersAskableBy(ticket.mandate.author, settings);
  if (peers.length === 0) return [];
  const description = `Ask another agent, as a Job that may take days. It gets only this text and these files, so say all that it needs and nothing private. Peers: ${peers.map(describePeer).join('; ')}.`;
  return [defineTool('ask', description, askArguments, (args, context: ToolContext) => ask(peers, args, context))];
}

/** Takes in the machine's answer about the files of an ask, which then goes out or fails. */
export async function applyFilesOfAsk(tx: Slice<WorkerTables>, state: State, call: Call, job: string, paths: string[]) {
  const waiting = await tx.asks.find(job);
  const collected = await tx.files.collectedBy(call.id);
  if (waiting?.state !== 'collecting') return tx.files.discardCollected(call.id);
  const files = [...waiting.files, ...collected];
  const problem = problemWith(state, call, collected.length === paths.length) ?? (areTooLarge(files) && TOO_LARGE);
  if (!problem) return tx.asks.update(job, { state: 'unsent', files });
  await tx.files.discardCollected(call.id);
  await tx.calls.answer(job, SERVER, { kind: 'error', text: `nothing was sent, because ${problem}.` });
  await tx.asks.update(job, { state: 'ended' });
}
