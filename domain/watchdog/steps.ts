/** A Worker's transcript as a list of steps, for the Watchdog. */
import { excerpt } from '../text.js';
import type { Card, Entry } from '../models/transcript.js';

export interface Step {
  /** The place in the transcript of the model's response. */
  seq: number;
  thought: string;
  calls: { name: string; arguments: string; result?: string }[];
  /** What happened before the next step. */
  events: Card[];
}

/** Groups entries into steps. Entries before the first response are left out, and so are compactions' summaries. */
export function stepsOf(rows: { seq: number; entry: Entry }[]): Step[] {
  const steps: Step[] = [];
  let callIds: string[] = [];
  for (const { seq, entry } of rows) {
    const step = steps.at(-1);
    if (entry.role === 'assistant') {
      const calls = entry.toolCalls.map(({ name, arguments: args }) => ({ name, arguments: args }));
      steps.push({ seq, thought: entry.content.trim(), calls, events: [] });
      callIds = entry.toolCalls.map(({ id }) => id);
    } else if (entry.role === 'tool') {
      const call = step?.calls[callIds.indexOf(entry.toolCall)];
      if (call) call.result = entry.content;
    } else if (!entry.cards.some(({ kind }) => kind === 'earlier')) {
      step?.events.push(...entry.cards.filter(({ kind }) => kind !== 'memory'));
    }
  }
  return steps;
}

/** Ids, clock times and durations, which differ between two runs of the same command. */
const INCIDENTAL =
  /\b(job|call|img)_\w+|(?<!\d)\d\d:\d\d:\d\d(\.\d+)?|\b\d+(\.\d+)? ?(ms|s|secs?|seconds)\b|duration_ms:? [\d.]+/g;

function signature({ calls, events }: Step): string {
  const outcomes = [...calls.map(({ result }) => result), ...events.map(({ result }) => result)];
  return JSON.stringify([
    calls.map(({ name, arguments: args }) => `${name} ${args.replace(/\bjob_\w+/g, '')}`),
    outcomes.map((outcome) => String(outcome).replace(INCIDENTAL, '')),
  ]);
}

export const REPEATS = 4;
const LONGEST_CYCLE = 4;

/**
 * The cycle that the newest steps have gone through `REPEATS` times, with the same calls and the same results. The
 * count restarts whenever anything but a Job's end reaches the Worker, since a message or a check-in is a reason to try
 * again.
 */
export function repeatedCycle(steps: Step[]): Step[] | undefined {
  const undisturbed = steps.slice(
    steps.findLastIndex(({ events }) => events.some(({ kind }) => kind !== 'job' && kind !== 'images')) + 1,
  );
  // The results of the newest step are not in yet.
  const whole = undisturbed.slice(0, -1);
  const signatures = whole.map(signature);
  for (let length = 1; length <= LONGEST_CYCLE && length * REPEATS <= whole.length; length++) {
    const tail = signatures.slice(-length * REPEATS);
    const cycle = whole.slice(-length);
    if (cycle.some(({ calls }) => calls.length > 0) && tail.every((each, index) => each === tail[index % length]))
      return cycle;
  }
  return undefined;
}

const RECENT = 9;

/** Whether two in three of the newest steps have failed. Normal work often looks so, so this only leads to a review. */
export function mostlyFails(steps: Step[]): boolean {
  const failed = ({ calls, events }: Step) =>
    [...calls, ...events].some(({ result }) => /^(Exit code [1-9]|Error)/.test(String(result)));
  return steps.slice(-RECENT).filter(failed).length >= (RECENT * 2) / 3;
}

const CHARS = { thought: 300, arguments: 400, result: 500 };

/** A command's verdict is mostly at the end of its output. */
function bothEnds(text: string): string {
  const half = CHARS.result / 2;
  return text.length <= CHARS.result ? text : `${excerpt(text, half)}${text.slice(-half)}`;
}

export function stepCard({ seq, thought, calls, events }: Step): Card {
  const happened = events.map(({ id, kind, author, text, result }) => {
    const words = result ?? text;
    return { id, kind, author, text: typeof words === 'string' ? bothEnds(words) : undefined };
  });
  return {
    kind: 'step',
    step: seq,
    thought: excerpt(thought, CHARS.thought) || undefined,
    calls: calls.map(({ name, arguments: args, result }) => ({
      name,
      arguments: excerpt(args, CHARS.arguments),
      result: result && bothEnds(result),
    })),
    then: happened.length > 0 ? happened : undefined,
  };
}
