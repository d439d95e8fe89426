import { TICKETS } from '../../domain/api/tickets.js';
import { WORK } from '../../domain/api/work.js';
import { Refusal } from '../../domain/errors.js';
import { hasEnded } from '../../domain/tickets/phase.js';
import { type Client, everyPage } from './api.js';
import { type Changes, withChanges } from './changes.js';
import { createReader, type LogOptions } from './job-reader.js';
import { describeStatus } from './show-ticket.js';
import { endWithReader, stripControls } from './terminal.js';

/** A log grows on its machine without the server's knowing, so no event tells of new output. */
const OUTPUT_POLL_MS = 500;

/** Returns whether all output could be had and, when following, whether the Job succeeded. */
async function jobLogs(client: Client, id: string, options: LogOptions, changes?: Changes): Promise<boolean> {
  const reader = createReader(client, { ...options, headed: false });
  const current = () => client.call(WORK.getJob, { params: { id } });
  await reader.read([await current()]);
  if (!changes) return reader.unread().every(({ problem }) => !problem);
  while (reader.unread().length > 0) {
    // While a Job runs, its machine may come back. Once it has ended, there is no point in waiting for that.
    if (reader.unread()[0]?.problem && (await reader.patient(current)).ended) return false;
    await changes.next(OUTPUT_POLL_MS);
    await reader.read([]);
  }
  const { succeeded, state } = await reader.patient(current);
  if (!succeeded && !options.json) console.error(`${id}: ${state}`);
  return succeeded;
}

/** Returns whether all output could be had and, when following, whether the Ticket ended well. */
async function ticketLogs(client: Client, id: string, options: LogOptions, changes?: Changes): Promise<boolean> {
  const reader = createReader(client, { ...options, headed: true });
  const params = { id };
  const tell = (words: string) => options.json || console.error(stripControls(words));
  let last: string | undefined;

  async function newJobs() {
    const jobs = await everyPage((after) =>
      reader.patient(() => client.call(WORK.listJobs, { params, query: { after: after ?? last } })),
    );
    last = jobs.at(-1)?.id ?? last;
    return jobs;
  }

  // The Ticket is always read before its Jobs, so that no Job from before its end is missed.
  let ticket = await client.call(TICKETS.getTicket, { params });
  for (let changed = true, told = ''; ;) {
    await reader.read(changed ? await newJobs() : []);
    const whole = reader.unread().every(({ problem }) => !problem);
    if (!changes) {
      if (!last) tell(`${id} has run no command.`);
      return whole;
    }

    const over = hasEnded(ticket.status) && reader.unread().every(({ problem }) => problem);
    const status = `${id} is ${describeStatus(ticket)}.`;
    if (status !== told && (over || ticket.status === 'waiting')) tell(status);
    if (over) return whole && ticket.status !== 'failed' && ticket.status !== 'stopped';
    told = ticket.status === 'waiting' ? status : '';
    changed = await changes.next(reader.unread().length > 0 ? OUTPUT_POLL_MS : undefined);
    if (changed) ticket = await reader.patient(() => client.call(TICKETS.getTicket, { params }));
  }
}

export async function logs(client: Client, id: string, options: LogOptions): Promise<void> {
  if (!/^(tkt|sub|job)_/.test(id))
    throw new Refusal(
      `Give the id of a Ticket or a Job, which starts with tkt_ or job_; "super-agent tickets" lists them.`,
    );
  endWithReader();
  const print = (changes?: Changes) => (id.startsWith('job_') ? jobLogs : ticketLogs)(client, id, options, changes);
  if (!(await (options.follow ? withChanges(client, ['tickets'], print) : print()))) process.exitCode = 1;
}
