/** The machine calls that code makes for a Ticket: preparing its folder, and bringing its branch back before a report. */
import { type Call, type CallResult, isHousekeeping, isSettled } from '../../domain/calls.js';
import { count } from '../../domain/text.js';
import type { Report, Ticket } from '../../domain/tickets.js';
import type { Slice } from '../../store/database.js';
import { housekeepingIsDue, readState, type State, type WorkerTables } from './state.js';

type Tx = Slice<WorkerTables>;

const FILES_NAMED = 5;

/** Adds what code knows about the work, whatever the Worker claims. */
function withFacts(report: Report, { place }: Ticket, result: CallResult | null): Report {
  if (result?.kind === 'error') {
    return {
      ...report,
      text: `${report.text}\n\nThe branch could not be brought back (${result.text}). The work is in ${place?.folder}.`,
    };
  }
  if (result?.kind !== 'published') return report;
  const { branch, uncommitted } = result;
  if (uncommitted.length === 0 || report.status !== 'done') return { ...report, branch };
  const names = uncommitted.slice(0, FILES_NAMED).join(', ');
  const rest = uncommitted.length > FILES_NAMED ? ` and ${count(uncommitted.length - FILES_NAMED, 'more file')}` : '';
  return { ...report, branch, text: `${report.text}\n\nNot committed, and left in ${place?.folder}: ${names}${rest}.` };
}

async function fileClosingReport(tx: Tx, { ticket, calls }: State, result: CallResult | null): Promise<void> {
  const { closing, ...loop } = ticket.loop;
  if (!closing || ticket.status !== 'working') return;

  // Ending the Ticket would kill a command that the report counts on, such as the commit just before it.
  const unfinished = calls.find(
    (call) => !isSettled(call) && loop.answers.some((answer) => 'call' in answer && answer.call === call.id),
  );
  if (unfinished && closing.status === 'done') {
    const text = `Not filed: ${unfinished.id} from this same step is still running. Wait for it or stop it, then report again.`;
    const answers = loop.answers.map((answer) => ('closes' in answer ? { toolCall: answer.toolCall, text } : answer));
    return tx.tickets.update(ticket.id, { loop: { ...loop, answers } });
  }
  await tx.tickets.update(ticket.id, { loop });
  await tx.lifecycle.report(ticket, withFacts(closing, ticket, result));
}

async function takeIn(tx: Tx, state: State, { id, input, result }: Call): Promise<void> {
  const { ticket } = state;
  await tx.calls.consume([id]);
  if (result?.kind === 'place') await tx.tickets.update(ticket.id, { place: result.place });
  if (result?.kind === 'published') await tx.tickets.update(ticket.id, { branch: result.branch });
  if (input.kind === 'close') await fileClosingReport(tx, state, result);
  if (input.kind === 'prepare' && result?.kind === 'error' && ticket.status === 'working') {
    await tx.lifecycle.report(ticket, {
      status: 'failed',
      notice: true,
      text: `I could not set up a place to work: ${result.text}`,
    });
  }
}

export async function keepHouse(tx: Tx, id: string): Promise<State> {
  const state = await readState(tx, id);
  if (!housekeepingIsDue(state)) return state;
  const settled = state.calls.filter(isHousekeeping).find(isSettled);
  if (settled) await takeIn(tx, state, settled);
  else if (state.ticket.loop.closing) await fileClosingReport(tx, state, null);
  else await tx.calls.add(state.ticket, { kind: 'prepare' });
  return readState(tx, id);
}
