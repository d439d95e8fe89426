import { randomUUID } from 'node:crypto';
import { clearLine, createInterface, cursorTo } from 'node:readline';
import { Refusal } from '../../domain/errors.js';
import { AGENT } from '../../domain/messages/triggers.js';
import { type Client, patiently, POLL_MS, type SaidMessage, Unreachable } from './api.js';
import { type Changes, THREAD_RECHECK_MS, THREAD_TOPICS, withChanges } from './changes.js';
import { said } from './terminal.js';

const HISTORY = '10';
/** Lines that arrive this close together on a terminal were pasted, and are one message. */
const PASTE_MS = 30;
const HELP =
  'Write as many things as you like, without waiting. "#2 text" replies in topic 2; "stop" stops; Ctrl-D leaves, and work goes on.';

/** One window for every topic. Each line opens a new Thread, unless it names one by its number. */
export function chat(client: Client): Promise<void> {
  return withChanges(client, THREAD_TOPICS, (changes) => converse(client, changes));
}

async function converse(client: Client, changes: Changes): Promise<void> {
  const { stdin: input, stdout: output } = process;
  const history = await client.chatMessages({ last: HISTORY });
  const lines = createInterface({ input, output: input.isTTY ? output : undefined, prompt: '> ' });
  const topics: string[] = [];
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

  function show({ thread, from, text }: SaidMessage): void {
    if (!topics.includes(thread)) topics.push(thread);
    print(said(`#${topics.indexOf(thread) + 1} ${from}`, text));
  }

  async function post(line: string): Promise<void> {
    // "#123 is broken" is about an issue, unless there is such a topic.
    const [, number, rest] = /^#(\d+)\s+(\S.*)$/s.exec(line) ?? [];
    const thread = topics[Number(number) - 1];
    const message = { id: randomUUID(), thread, text: thread && rest ? rest : line };
    try {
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
    history.items.forEach(show);
  }
  for (let lost = false; ;) {
    try {
      const quiet = await isOver();
      const { items, next } = await client.chatMessages({ after });
      await posting;
      items.filter(({ id, from }) => from === AGENT || !own.has(id)).forEach(show);
      after = items.at(-1)?.id ?? after;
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
