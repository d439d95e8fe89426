/** What was observed, one JSON line for each case or task. It holds no verdict on a case, so labels can be mended later. */
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { parseJson, parseOrRefuse } from '../../domain/errors.js';

const spent = z.object({
  calls: z.number(),
  input: z.number(),
  cached: z.number(),
  output: z.number(),
  cost: z.number(),
});

const common = { id: z.string(), model: z.string(), spent };

const routed = z.object({
  ...common,
  type: z.literal('case'),
  /** In the words of the labels. */
  effects: z.array(z.string()),
  /** The goals of new Tickets, and what was said. */
  words: z.array(z.string()),
  /** False if code had to settle the message, because the model made no valid decision. */
  decided: z.boolean(),
  /** The model's own text and tool calls, for whoever wonders why. */
  answers: z.array(z.string()),
});

const coded = z.object({
  ...common,
  type: z.literal('task'),
  /** The Ticket's status, or "cut off". */
  ending: z.string(),
  /** Whether the check passes on the Worker's folder, uncommitted changes included, and on the branch that it delivered. */
  solved: z.boolean(),
  delivered: z.boolean(),
  answers: z.array(z.string()),
});

const result = z.discriminatedUnion('type', [routed, coded]);

export type Spent = z.infer<typeof spent>;
export type Routed = z.infer<typeof routed>;
export type Coded = z.infer<typeof coded>;
export type Result = z.infer<typeof result>;

export function readResults(file: string): Result[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
  return lines.map((line) => parseOrRefuse(result, parseJson(line)));
}

export const addResult = (file: string, added: Result): void => appendFileSync(file, `${JSON.stringify(added)}\n`);
