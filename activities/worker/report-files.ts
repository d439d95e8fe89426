/** A report with files waits until the machine has sent them all. If one cannot be had, the report goes back. */
import { z } from 'zod';
import { type Call, isSettled } from '../../domain/calls/calls.js';
import { Refusal } from '../../domain/errors.js';
import { isAble } from '../../domain/machines/machines.js';
import { MAX_REPORT_FILES } from '../../domain/messages/files.js';
import { answersOf, closingReportOf, type Loop, withNotice, withoutClosing } from '../../domain/tickets/loop.js';
import { hasEnded } from '../../domain/tickets/phase.js';
import type { Report } from '../../domain/tickets/reports.js';
import type { Slice } from '../../store/database.js';
import type { State, WorkerTables } from './state.js';
import type { ToolContext } from './tool-context.js';

export const reportFiles = z
  .array(z.string().min(1).max(4096))
  .max(MAX_REPORT_FILES)
  .optional()
  .describe('Paths of files to send with it, up to 25 MB each.');

/** What the Worker is told of a report that does not end its turn. */
export const carryOn = ({ woken }: Loop): string =>
  woken ? 'Reported. If there is nothing else to do, end your turn without a report.' : 'Reported. Carry on.';

export async function requireSendingFiles({ tx, ticket }: ToolContext): Promise<void> {
  const { parent, machine, place } = ticket;
  if (parent) throw new Refusal('files: your parent shares your folder, so name their paths in your text');
  if (machine === null || !place) throw new Refusal('files: you have no folder to send files from');
  if (!isAble(await tx.machines.get(machine), 'files'))
    throw new Refusal(`files: the daemon on ${machine} is too old to send any. Tell people so, and where they are`);
}

/** Asks the machine for the report's files, and returns the id of that call. */
export function collectFiles(
  { tx, ticket, lastAwaited }: ToolContext,
  report: Report,
  paths: string[],
): Promise<string> {
  return tx.calls.add(ticket, { kind: 'collect', paths: [...new Set(paths)], report }, { follows: lastAwaited });
}

/** Why a report or an ask cannot go with these files, if it cannot. */
export function problemWith({ ticket, calls }: State, { result }: Call, isComplete: boolean): string | undefined {
  if (result?.kind === 'error') return `its files could not be sent: ${result.text.replace(/\.$/, '')}`;
  if (result?.kind !== 'text' || !isComplete) return 'the machine did not send its files';
  const isOfThisStep = ({ id }: Call) => answersOf(ticket.loop).some((each) => 'call' in each && each.call === id);
  const writing = calls.find((call) => call.input.kind === 'bash' && !isSettled(call) && isOfThisStep(call));
  return writing && `${writing.id} from this same step was still running when its files were read`;
}

/** Answers the tool call that waits for this call. If the Worker has gone on without the answer, it gets a notice. */
function withAnswer(loop: Loop, call: string, text: string): Loop {
  const { turn } = loop;
  if (!('answers' in turn) || !turn.answers.some((answer) => 'call' in answer && answer.call === call))
    return withNotice(loop, `Your report with files: ${text}`);
  const answers = turn.answers.map((answer) =>
    'call' in answer && answer.call === call ? { toolCall: answer.toolCall, text } : answer,
  );
  return { ...loop, turn: { ...turn, answers } };
}

/** An answer that was not filed leaves its requests unanswered. */
function withUnanswered({ requests, woken, ...loop }: Loop, { to = [] }: Report): Loop {
  return {
    ...loop,
    requests: { ...requests, owed: [...new Set([...requests.owed, ...to])] },
    woken: woken && { ...woken, unanswered: [...new Set([...woken.unanswered, ...to])] },
  };
}

/** Takes in the machine's answer. A closing report is filed later, when the `close` call after this one is answered. */
export async function applyCollectedFiles(
  tx: Slice<WorkerTables>,
  state: State,
  call: Call,
  report: Report,
  paths: string[],
): Promise<void> {
  const { ticket } = state;
  const { id, loop } = ticket;
  const { turn } = loop;
  const files = await tx.files.collectedBy(call.id);
  const isInterim = report.status === 'progress' || report.status === 'answer';
  const isAwaited = !hasEnded(ticket.status) && (isInterim || closingReportOf(loop)?.text === report.text);
  const problem = isAwaited ? problemWith(state, call, files.length === paths.length) : 'you were stopped';
  if (problem) await tx.files.discardCollected(call.id);

  if (isInterim && problem) {
    const text = `Not filed, because ${problem}. Report again when that is due.`;
    await tx.tickets.update(id, { loop: withAnswer(withUnanswered(loop, report), call.id, text) });
  } else if (isInterim) {
    await tx.tickets.update(id, { loop: withAnswer(loop, call.id, carryOn(loop)) });
    await tx.lifecycle.report(ticket, { ...report, files });
  } else if (isAwaited && turn.state === 'closing') {
    const withFiles = { ...loop, turn: { ...turn, report: { ...turn.report, files } } };
    await tx.tickets.update(id, { loop: problem ? withoutClosing(loop, problem) : withFiles });
  }
}
