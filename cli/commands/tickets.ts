import type { Command } from 'commander';
import type { LogOptions } from '../client/job-reader.js';
import type { OutputOptions } from '../client/output.js';
import { client, lists } from './shared.js';

const steering = () => import('../client/steering.js');
const sharing = () => import('../client/sharing.js');

export function addTicketCommands(program: Command): void {
  program
    .command('tickets')
    .description('list the open Tickets')
    .option('--all', 'include those that have ended')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions & { all?: boolean }) => (await lists()).listTickets(await client(), options));

  const onTicket = (name: string, description: string) =>
    program.command(name).description(description).argument('<ticket>', 'its tkt_… id').option('--json', 'print JSON');

  program
    .command('show')
    .description('show a Ticket, or whatever else an id names')
    .argument('<id>', 'of a Ticket, subagent, Job, Trigger, Thread, approval, incident, memory or routine')
    .option('--json', 'print JSON')
    .action(async (id: string, options: OutputOptions) =>
      (await import('../client/show.js')).show(await client(id), id, options),
    );

  program
    .command('logs')
    .description("print a Ticket's commands and their output, or one Job's output")
    .argument('<id>', 'a tkt_…, sub_… or job_… id')
    .option('-f, --follow', 'go on until it ends; exit 1 if it failed or was stopped')
    .option('--json', 'print JSON, one object a line')
    .action(async (id: string, options: LogOptions) =>
      (await import('../client/logs.js')).logs(await client(id), id, options),
    );

  onTicket('diff', "print a Ticket's work as a patch, uncommitted changes included; exit 1 if it is not whole").action(
    async (id: string, options: OutputOptions) => (await import('../client/diff.js')).diff(await client(), id, options),
  );

  for (const [name, description] of [
    ['stop', 'stop a Ticket and its Jobs, or a preview by its prv_… id'],
    ['pause', "pause a Ticket's Worker; its Jobs run on"],
    ['resume', 'resume a paused Ticket'],
    ['retry', 'try a failed or stopped Ticket again, in the same folder'],
    ['take-over', 'pause a Ticket to work in its folder yourself, and print where that is'],
  ] as const) {
    onTicket(name, description).action(async (id: string, options: OutputOptions) =>
      (await steering()).steer(await client(), name, id, options),
    );
  }

  onTicket('hand-back', 'resume a Ticket that was taken over; its Worker is told what changed')
    .argument('[note...]', 'what you want it to know or do')
    .action(async (id: string, note: string[], options: OutputOptions) =>
      (await steering()).steer(await client(), 'hand-back', id, { ...options, note: note.join(' ') }),
    );

  for (const [name, description] of [
    ['share', "let the team see your private Ticket's title, state, diff and result"],
    ['unshare', 'make a shared Ticket private again'],
  ] as const) {
    onTicket(name, description).action(async (id: string, options: OutputOptions) =>
      (await sharing()).share(await client(), name, id, options),
    );
  }

  onTicket('hand-over', 'hand your Ticket to a colleague, without your chat')
    .argument('<person>', "a member's name")
    .argument('[note...]', 'what they and its Worker should know')
    .option('--goal <text>', "the goal to hand on, in place of the Ticket's own")
    .action(async (id: string, to: string, note: string[], options: OutputOptions & { goal?: string }) =>
      (await sharing()).handOver(await client(), id, { ...options, to, note: note.join(' ') }),
    );
}
