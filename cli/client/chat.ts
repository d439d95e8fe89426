import { randomUUID } from 'node:crypto';
import { clearLine, createInterface, cursorTo } from 'node:readline';
import { Refusal } from '../../domain/errors.js';
import { AGENT } from '../../domain/messages/triggers.js';
import type { Environment } from '../../runtime/environment.js';
import { type Client, createClient, patiently, POLL_MS, type SaidMessage, Unreachable } from './api.js';
import { type Changes, THREAD_RECHECK_MS, THREAD_TOPICS, withChanges } from './changes.js';
import { withFileLines } from './files.js';
import { clientFor, describeChoice, openSpacesOf } from './spaces.js';
import { said } from './terminal.js';
import { Topics } from './topics.js';

const HISTORY = '10';
/** Lines that arrive this close together on a terminal were pasted, and are one message. */
const PASTE_MS = 30;
const HELP =
  'Write as many things as you like, without waiting. To reply to a message, begin with its ~handle. "stop" stops; Ctrl-D leaves, and work goes on.';

export interface ChatOptions {
  handles?: boolean;
}

/** One window for every topic. Each line opens a new Thread, unless it begins with a topic's handle or number. */
export async function chat(env: Environment, options: ChatOptions): Promise<void> {
  const spaces = await openSpacesOf(await clientFor(env));
  const choice = describeChoice(spaces);
  // Programs that pipe into the chat read its output, so this goes beside that.
  if (choice) console.error(`Space: ${choice}`);
  const client = createClient(env, spaces.find(({ current }) => current)?.name ?? env.SUPER_AGENT_SPACE);
  return withChanges(client, THREAD_TOPICS, (changes) => converse(client, changes, options));
}

async function converse(client: Client, changes: Changes, { handles = false }: ChatOptions): Promise<void> {
  const { stdin: input, stdout: output } = process;
  const history = await client.chatMessages({ last: HISTORY });
  const lines = createInterface({ input, output: input.isTTY ? output : undefined, prompt: '> ' });
  // Programs that pipe into the chat read its numbers.
  const topics = new Topics(client, history.items, handles || input.isTTY, print);
  const spokenIn = new Set<string>();
  const own = new Set<string>();
  let after = history.items.at(-1)?.id;
  let reading = true;

  function print(text: string): void {
    if (lines.terminal && reading) {
      cursorTo(output, 0);
      clearLine(output, 0);
    }
    console.log(text);
    if (lines.terminal && reading) lines.prompt(true);
  }

  async function show(message: SaidMessage): Promise<void> {
    print(said(await topics.labelOf(message), withFileLines(message)));
  }

  async function post(line: string): Promise<void> {
    try {
      const message = { id: randomUUID(), ...(await patiently(() => topics.address(line))) };
      const accepted = await patiently(() => client.send(message));
      own.add(accepted.trigger);
      spokenIn.add(accepted.thread);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      print(`Not sent. ${error.message}`);
      process.exitCode = 1;
    }
  }

  let posting = Promise.resolve();
  let pasted: string[] = [];
  function flush(): void {
    const text = pasted.join('\n').trim();
    pasted = [];
    if (text) posting = posting.then(() => post(text));
  }
  const pasteEnd = setTimeout(flush, PASTE_MS);
  lines.on('line', (line) => {
    pasted.push(line);
    if (!lines.terminal) return flush();
    pasteEnd.refresh();
    lines.prompt();
  });
  lines.on('close', () => {
    reading = false;
    flush();
    changes.wake();
  });

  /** Piped input ends at once, but whoever piped it wants the answers, so the chat goes on until its Threads are quiet. */
  async function isOver(): Promise<boolean> {
    if (reading) return false;
    await posting;
    if (lines.terminal) return true;
    for (const thread of spokenIn) if ((await client.thread(thread)).busy) return false;
    return true;
  }

  if (lines.terminal) {
    print(HELP);
    for (const message of history.items) await show(message);
  }
  for (let lost = false; ;) {
    try {
      const quiet = await isOver();
      const { items, next } = await client.chatMessages({ after });
      await posting;
      for (const message of items) {
        if (message.from === AGENT || !own.has(message.id)) await show(message);
        topics.add(message);
        after = message.id;
      }
      if (lost) print('Connected again.');
      lost = false;
      if (next) continue;
      if (quiet) return;
    } catch (error) {
      if (!(error instanceof Unreachable) || !reading) throw error;
      if (!lost) print('Lost the connection; trying again…');
      lost = true;
    }
    await changes.next(lost ? POLL_MS : reading ? undefined : THREAD_RECHECK_MS);
  }
}
