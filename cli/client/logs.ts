import { setTimeout as sleep } from 'node:timers/promises';
import { TICKETS } from '../../domain/api/tickets.js';
import { WORK } from '../../domain/api/work.js';
import { Refusal } from '../../domain/errors.js';
import { hasEnded } from '../../domain/tickets/tickets.js';
import { type Client, everyPage } from './api.js';
import { createReader, type LogOptions } from './job-reader.js';
import { describeStatus } from './show-ticket.js';
import { endWithReader, inert } from './terminal.js';

const FOLLOW_MS = 500;

/** Returns whether all is well: when following, that it has ended well; otherwise that all output could be had. */
async function jobLogs(client: Client, id: string, options: LogOptions): Promise<boolean> {
  const reader = createReader(client, { ...options, headed: false });
  const current = () => client.call(WORK.getJob, { params: { id } });
  await reader.read([await current()]);
  if (!options.follow) return reader.unread().every(({ problem }) => !problem);
  while (reader.unread().length > 0) {
    // A machine that is away may come back to a Job that runs, and has no more to say of one that has ended.
    if (reader.unread()[0]?.problem && (await reader.patient(current)).ended) return false;
    await sleep(FOLLOW_MS);
    await reader.read([]);
  }
  const { succeeded, state } = await reader.patient(current);
  if (!succeeded && !options.json) console.error(`${id}: ${state}`);
  return succeeded;
}

async function ticketLogs(client: Client, id: string, options: LogOptions): Promise<boolean> {
  const reader = createReader(client, { ...options, headed: true });
  const params = { id };
  const tell = (words: string) => options.json || console.error(inert(words));
  let ticket = await client.call(TICKETS.getTicket, { params });
  for (let last: string | undefined, told = ''; ; await sleep(FOLLOW_MS)) {
    // The Ticket is read first, so that no Job from before its end is missed.
    const jobs = await everyPage((after) =>
      reader.patient(() => client.call(WORK.listJobs, { params, query: { after: after ?? last } })),
    );
    last = jobs.at(-1)?.id ?? last;
    await reader.read(jobs);
    const whole = reader.unread().every(({ problem }) => !problem);
    if (!options.follow) {
      if (!last) tell(`${id} has run no command.`);
      return whole;
    }

    const over = hasEnded(ticket.status) && reader.unread().every(({ problem }) => problem);
    const status = `${id} is ${describeStatus(ticket)}.`;
    if (status !== told && (over || ticket.status === 'waiting')) tell(status);
    if (over) return whole && ticket.status !== 'failed' && ticket.status !== 'stopped';
    told = ticket.status === 'waiting' ? status : '';
    ticket = await reader.patient(() => client.call(TICKETS.getTicket, { params }));
  }
}

export async function logs(client: Client, id: string, options: LogOptions): Promise<void> {
  if (!/^(tkt|sub|job)_/.test(id))
    throw new Refusal(
      `Give the id of a Ticket or a Job, which starts with tkt_ or job_; "super-agent tickets" lists them.`,
    );
  endWithReader();
  if (!(await (id.startsWith('job_') ? jobLogs : ticketLogs)(client, id, options))) process.exitCode = 1;
}
