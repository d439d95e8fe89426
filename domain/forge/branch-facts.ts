/** Adds to a Worker's report what code knows about where its work is, whatever the Worker claims. */
import type { CallResult, ResultOf } from '../calls/results.js';
import { LOCAL_MACHINE } from '../machines/machines.js';
import { count } from '../text.js';
import type { Report } from '../tickets/reports.js';
import type { Ticket } from '../tickets/tickets.js';

const FILES_NAMED = 5;

function withCaveats(report: Report, caveats: string[]): Report {
  return caveats.length > 0 ? { ...report, caveats, text: [report.text, ...caveats].join('\n\n') } : report;
}

/** Takes the caveats that code has added out of a report's text, or out of the Router's wording of it. */
export const withoutCaveats = (text: string, { caveats = [] }: Pick<Report, 'caveats'>): string =>
  caveats.reduce((rest, caveat) => rest.replace(`\n\n${caveat}`, ''), text);

function caveatsOf({ uncommitted, unpushed, caveats = [] }: ResultOf<'broughtBack'>, { place, machine }: Ticket) {
  const names = uncommitted.slice(0, FILES_NAMED).join(', ');
  const rest = uncommitted.length > FILES_NAMED ? ` and ${count(uncommitted.length - FILES_NAMED, 'more file')}` : '';
  return [
    ...(unpushed ? [`Commits that are not published are left in ${place?.folder} on ${machine}.`] : []),
    ...(uncommitted.length > 0 ? [`Not committed, and left in ${place?.folder}: ${names}${rest}.`] : []),
    ...caveats,
  ];
}

/** If the work's branch could not be brought back, the report becomes a failure, which no model may reword. */
function withBranchFailure(report: Report, { place, machine }: Ticket, why: string): Report {
  const problem = `The branch could not be brought back (${why}). The work is in ${place?.folder} on ${machine}.`;
  if (report.status !== 'done' || !place?.source) return withCaveats(report, [problem]);
  const text = `${problem} Write here once that is mended, and I will try again.\n\nThe work itself: ${report.text}`;
  return { ...report, status: 'failed', notice: true, text };
}

/** `result` is the machine's answer to the call that closes the Worker's turn, if there was one. */
export function withFacts(report: Report, ticket: Ticket, result: CallResult | null): Report {
  if (result?.kind === 'error') return withBranchFailure(report, ticket, result.text);
  if (result?.kind !== 'broughtBack') return report;
  const { branch } = result;
  const elsewhere = branch && ticket.machine !== LOCAL_MACHINE && { machine: ticket.machine ?? undefined };
  return withCaveats({ ...report, branch, ...elsewhere }, report.status === 'done' ? caveatsOf(result, ticket) : []);
}
