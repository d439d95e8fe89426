import type { AnswerOf } from '../../domain/api/operation.js';
import { WORK } from '../../domain/api/work.js';
import { oneLine } from '../../domain/text.js';
import { type Client, Conflict, patiently } from './api.js';
import type { OutputOptions } from './output.js';
import { stripControls } from './terminal.js';

/** How long a Job that still runs is read at a stretch. */
const TURN_MS = 5000;

export interface LogOptions extends OutputOptions {
  follow?: boolean;
}

type Job = AnswerOf<typeof WORK.getJob>;

/** Prints the output of Jobs as it comes. With `headed`, each stretch of it comes under its Job's command. */
export function createReader(client: Client, { json, follow, headed }: LogOptions & { headed: boolean }) {
  const open = new Map<string, { job: Job; offset: number; problem?: string }>();
  const patient = <T>(request: () => Promise<T>) => (follow ? patiently(request) : request());
  let heading: string | undefined;
  let midLine = false;

  function write(text: string): void {
    if (text === '') return;
    process.stdout.write(stripControls(text));
    midLine = !text.endsWith('\n');
  }
  const line = (text: string) => write(`${midLine ? '\n' : ''}${text}\n`);

  function print({ id, command }: Job, event: { text: string } | { state: string }): void {
    if (json) return console.log(JSON.stringify({ job: id, command, ...event }));
    if (headed && heading !== id) line(`${id} $ ${oneLine(command, 1000)}`);
    heading = id;
    if ('text' in event) write(event.text);
    else if (headed) line(`[${event.state}]`);
  }

  async function readMore(id: string): Promise<void> {
    const reading = open.get(id)!;
    const params = { id };
    for (const deadline = Date.now() + TURN_MS; ;) {
      const query = { offset: reading.offset };
      const { text, next, done } = await patient(() => client.call(WORK.getJobOutput, { params, query }));
      const advanced = next > reading.offset;
      Object.assign(reading, { offset: next, problem: undefined });
      if (text) print(reading.job, { text });
      if (done) break;
      // A command that never pauses must not keep the others from being read.
      if (!advanced || (follow && !reading.job.ended && Date.now() > deadline)) return;
    }
    open.delete(id);
    const job = reading.job.ended ? reading.job : await patient(() => client.call(WORK.getJob, { params }));
    print(job, { state: job.state });
  }

  return {
    patient,

    /** The Jobs whose output has not all been read, each with the problem that kept it from being read, if any. */
    unread: () => [...open.values()],

    /** Prints the output that there is so far, of the unread Jobs and of these new ones. */
    async read(jobs: Job[]): Promise<void> {
      for (const job of jobs) open.set(job.id, { job, offset: 0 });
      for (const [id, reading] of open) {
        await readMore(id).catch((error: unknown) => {
          if (!(error instanceof Conflict)) throw error;
          if (reading.problem !== error.message) console.error(stripControls(`${id}: ${error.message}`));
          reading.problem = error.message;
        });
        const isNew = jobs.includes(reading.job) && open.has(id);
        if (isNew && (!follow || reading.offset === 0))
          print(reading.job, follow ? { text: '' } : { state: reading.job.state });
      }
    },
  };
}
