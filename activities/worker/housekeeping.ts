/**
 * The machine calls that code makes for a Ticket: preparing its folder, and bringing its branch back before a report.
 */
import { type Call, isHousekeeping, isSettled } from '../../domain/calls/calls.js';
import type { CallResult } from '../../domain/calls/results.js';
import { hasFailed } from '../../domain/calls/waits.js';
import { withFacts } from '../../domain/forge/branch-facts.js';
import { repoIn } from '../../domain/forge/repo-name.js';
import type { Card } from '../../domain/models/transcript.js';
import {
  answersOf,
  closingReportOf,
  hasBegun,
  type Loop,
  withNews,
  withoutClosing,
} from '../../domain/tickets/loop.js';
import { obstacleOf } from '../../domain/tickets/phase.js';
import { notice } from '../../domain/tickets/reports.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';
import { workspaceCard } from '../cards.js';
import { applyFilesOfAsk } from './ask-tool.js';
import { attachedFiles } from './attachments.js';
import { fileReport } from './audience.js';
import { applyComparison } from './evidence.js';
import { applyMovedCommits, checkStart, fetchOwnCommits, startOf } from './moving.js';
import { applyCollectedFiles } from './report-files.js';
import { applySetUp, startSetUps } from './set-ups.js';
import { shareOncePlaced } from './sharing.js';
import { housekeepingIsDue, readState, shouldWaitFor, type State, type WorkerTables } from './state.js';
import { clonesToMake, noteBranches, noteClones, tellOfFailedAddition } from './workspaces.js';

type Tx = Slice<WorkerTables>;

async function fileClosingReport(tx: Tx, { ticket, calls }: State, result: CallResult | null): Promise<void> {
  const closing = closingReportOf(ticket.loop);
  const answers = answersOf(ticket.loop);
  if (!closing || ticket.status !== 'working') return;

  // Ending the Ticket would kill a command that the report counts on, such as the commit just before it.
  const own = calls.filter((call) => answers.some((answer) => 'call' in answer && answer.call === call.id));
  const unfinished = own.find((call) => !isSettled(call));
  // A long command that fails, such as a test run, is news that the report cannot have had.
  const failed = own.find((call) => call.waitsUntil !== null && hasFailed(call));
  const why = unfinished
    ? `${unfinished.id} from this same step is still running. Wait for it or stop it`
    : failed && `${failed.id} from this same step failed`;
  if (why && closing.status === 'done') {
    return tx.tickets.update(ticket.id, { loop: withoutClosing(ticket.loop, why) });
  }
  const loop: Loop = { ...ticket.loop, turn: { state: 'calling', answers } };
  await tx.tickets.update(ticket.id, { loop });
  await fileReport(
    tx,
    { ...ticket, loop },
    withFacts(closing, ticket, result, await tx.languages.of(ticket.author, ticket.thread)),
    result?.kind === 'broughtBack' && [result, ...(result.others ?? [])].some(({ unpushed }) => unpushed),
  );
}

function tell(tx: Tx, { id, loop }: Ticket, card: Card): Promise<void> {
  return tx.tickets.update(id, { loop: withNews(loop, card) });
}

async function loseMachine(tx: Tx, ticket: Ticket, why: string): Promise<void> {
  await tx.tickets.moveTo(ticket.id, null, ticket.workspace);
  await tell(tx, ticket, {
    kind: 'notice',
    text: `${why} You have no machine now. Switch to one if you can, or report that.`,
  });
}

async function applyPreparedPlace(tx: Tx, ticket: Ticket, result: CallResult | null): Promise<void> {
  if (result?.kind === 'place') {
    await tx.tickets.update(ticket.id, { place: result.place });
    await shareOncePlaced(tx, ticket);
    const files = await attachedFiles(tx, { ...ticket, place: result.place });
    if (hasBegun(ticket.loop)) await tell(tx, ticket, { ...workspaceCard(ticket.machine, result.place), ...files });
    if (!(await fetchOwnCommits(tx, ticket, result.place))) await startSetUps(tx, ticket, result.place);
  } else if (ticket.status === 'working' && result?.kind !== 'skipped') {
    const problem = result?.kind === 'error' ? result.text : 'the machine gave no folder';
    await (hasBegun(ticket.loop)
      ? loseMachine(tx, ticket, `Your folder on ${ticket.machine} could not be made (${problem}).`)
      : tx.lifecycle.report(
          ticket,
          notice('failed', {
            en: `I could not set up a place to work: ${problem}`,
            zh: `我没能准备好工作环境：${problem}`,
          }),
        ));
  }
}

async function applyHousekeepingResult(tx: Tx, state: State, call: Call): Promise<void> {
  const { id, machine, input, result } = call;
  const { ticket } = state;
  await tx.calls.consume([id]);
  if (result?.kind === 'broughtBack') await noteBranches(tx, ticket, result);
  if (input.kind === 'bash' && !(await applyMovedCommits(tx, ticket, call)))
    await tell(tx, ticket, await applySetUp(tx, ticket, call, input));
  if (input.kind === 'collect' && input.report) await applyCollectedFiles(tx, state, call, input.report, input.paths);
  if (input.kind === 'collect' && input.ask) await applyFilesOfAsk(tx, state, call, input.ask, input.paths);
  if (input.kind === 'compare') await applyComparison(tx, ticket, call, input);
  if (input.kind === 'close') await fileClosingReport(tx, state, result);
  if (input.kind === 'prepare' && result?.kind === 'place') await tx.branches.settle(ticket, input, result.place);
  if (input.kind !== 'prepare' || machine !== ticket.machine) return;
  if (input.adds && result?.kind !== 'place') return tellOfFailedAddition(tx, ticket, result);
  const checked = await checkStart(tx, call);
  await applyPreparedPlace(tx, ticket, checked);
  if (checked?.kind === 'place') await noteClones(tx, ticket, input, checked.place);
}

export async function doHousekeeping(tx: Tx, id: string): Promise<State> {
  const state = await readState(tx, id);
  if (!housekeepingIsDue(state)) return state;
  const { ticket, machine, calls, leftBehind } = state;
  const settled = [...leftBehind, ...calls].filter(isHousekeeping).find(isSettled);
  if (settled) await applyHousekeepingResult(tx, state, settled);
  else if (closingReportOf(ticket.loop)) await fileClosingReport(tx, state, null);
  else if (machine?.state === 'revoked')
    await loseMachine(tx, ticket, `${machine.name} is gone, with your folder on it.`);
  else
    await tx.calls.add(ticket, {
      kind: 'prepare',
      repo: repoIn(ticket.workspace),
      ...clonesToMake(ticket),
      from: await startOf(tx, ticket),
      names: await tx.branches.offer(ticket),
    });
  return readState(tx, id);
}

/** Gives up the slot while a machine, an approval or a peer is awaited, and queues for it again afterwards. */
export async function updateWait(tx: Tx, id: string): Promise<State> {
  const state = await readState(tx, id);
  const { ticket, machine } = state;
  const waitsFor = shouldWaitFor(state);
  if (waitsFor === obstacleOf(ticket.phase)) return state;
  await tx.lifecycle.setObstacle(ticket, waitsFor);
  if (waitsFor === 'machine' && machine) {
    const words = {
      en: `${machine.name} is offline. The work waits, and goes on by itself when it is back.`,
      zh: `${machine.name} 离线了。工作先等着，它恢复后会自动继续。`,
    };
    const once = `offline:${machine.name}:${machine.seenAt?.toISOString()}`;
    await tx.lifecycle.report(ticket, notice('progress', words, { once }));
  }
  return readState(tx, id);
}
