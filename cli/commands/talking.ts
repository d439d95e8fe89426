import { type Command, Option } from 'commander';
import { loadEnvironment } from '../../runtime/environment.js';
import type { ChatOptions } from '../client/chat.js';
import type { DownloadOptions } from '../client/files.js';
import type { OutputOptions } from '../client/output.js';
import type { SendOptions } from '../client/send.js';
import { client, lists } from './shared.js';

const collect = (file: string, files: string[] = []) => [...files, file];

export function addTalkingCommands(program: Command): void {
  program
    .command('chat')
    .description('talk to it, on any number of topics at once')
    .option('--handles', 'label topics with their lasting handles even if input is piped')
    .action(async (options: ChatOptions) => (await import('../client/chat.js')).chat(loadEnvironment(), options));

  program
    .command('send')
    .description('send one message')
    .argument('[text...]', 'the message; read from standard input if left out')
    .option('--thread <key>', 'reply in a Thread: its thr_… id, or a key of your own')
    .option('--reply-to <id>', 'answer one message, and so its Ticket alone: a msg_… or trg_… id, as --json prints')
    .option('--author <name>', 'speak for a person named in settings')
    .option('--id <key>', 'a key of your own; the same key again sends nothing new')
    .option('--image <file>', 'attach an image (repeatable)', collect)
    .option('--file <file>', 'attach any file of up to 25 MB (repeatable)', collect)
    .option('--overheard', 'say it in front of the agent, and not to it')
    .option('--wait', 'print the replies until the work has ended or asks a question; exit 1 if it failed')
    .option('--json', 'print JSON, one object a line')
    .action(async (words: string[], options: SendOptions) =>
      (await import('../client/send.js')).send(await client(options.thread ?? options.replyTo), words, options),
    );

  program
    .command('download')
    .description('save a file of a message or a report')
    .argument('<id>', 'a file_… id')
    .option('--output <path>', 'where to save it, or - for standard output; by default under its name, here')
    .option('--json', 'print JSON')
    .action(async (id: string, options: DownloadOptions) =>
      (await import('../client/files.js')).download(await client(), id, options),
    );

  program
    .command('search')
    .description('search all messages, ended Tickets and memories')
    .argument('<words...>')
    .option('--json', 'print JSON')
    .action(async (words: string[], options: OutputOptions) => (await lists()).search(await client(), words, options));

  program
    .command('triggers')
    .description('show what became of the newest Triggers, and why')
    .addOption(
      new Option('--kind <kind>', 'only those of one kind').choices(['request', 'candidate', 'ignored', 'report']),
    )
    .option('--policy <name>', 'only those to which a policy applied')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await lists()).triggers(await client(), options));

  program
    .command('memories')
    .description('list what it remembers')
    .option('--forget <id>', 'delete one')
    .option('--publish <id>', 'let the peer that --peer names recall one')
    .option('--withdraw <id>', 'take a published one back, from that peer or from all')
    .option('--peer <name>', 'a peer in settings')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await lists()).memories(await client(), options));

  program
    .command('routines')
    .description('list the reminders and routines')
    .option('--cancel <id>', 'cancel one')
    .option('--json', 'print JSON')
    .action(async (options: OutputOptions) => (await lists()).routines(await client(), options));
}
