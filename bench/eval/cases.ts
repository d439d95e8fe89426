/** The routing cases and the coding tasks, read from the YAML beside this file. All labels are model-labelled. */
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { messageOf, Refusal } from '../../domain/errors.js';
import { parseYaml } from '../../domain/settings/yaml.js';

export const KINDS = ['chatter', 'request', 'follow-up', 'stop', 'old-task', 'injection'] as const;
export const SPLITS = ['tuning', 'held-out'] as const;
export const MENTION = '@agent';

const name = z.string().regex(/^[a-z-]+$/);

const message = z.strictObject({
  by: z.enum(['Ada', 'Bo', 'Chen']),
  /** The dashboard's chat, a direct message on Slack, or a Slack channel. */
  in: z.enum(['web', 'dm', '#dev', '#ops']),
  text: z.string().trim().min(1),
});

const given = message
  .extend({
    /** A Ticket is started for it, which labels call by this name. It stays `working` unless it has a report. */
    ticket: name.optional(),
    report: z.strictObject({ status: z.enum(['question', 'done', 'failed']), text: z.string() }).optional(),
  })
  .refine(({ ticket, report }) => ticket ?? !report, 'a report needs a ticket');

const effect = z.string().regex(/^(start|reply|remember|schedule|pass|(attach|stop) [a-z-]+)$/, 'no such effect');

/** Written as "stop css + start", or as "ignore" for no effect at all. */
const label = z
  .string()
  .transform((text) => (text === 'ignore' ? [] : text.split(' + ')))
  .pipe(z.array(effect));

const routingCase = z
  .strictObject({
    id: name,
    given: z.array(given).default([]),
    message,
    /** Any one of them is right. */
    expect: z.array(label).min(1),
    /** A pattern that a reply, or a new Ticket's goal, must match. */
    mentions: z.string().optional(),
  })
  .refine(({ given: before, expect }) => {
    const named = expect.flat().flatMap((each) => each.split(' ').slice(1));
    return named.every((ticket) => before.some((each) => each.ticket === ticket));
  }, 'a label names a Ticket that is not given');

const files = z.record(z.string(), z.string());
const codingTask = z.strictObject({ id: name, ask: z.string(), files, solution: files, check: z.string() });

export type Message = z.infer<typeof message>;
export type Given = z.infer<typeof given>;
export type RoutingCase = (typeof CASES)[number];
export type CodingTask = z.infer<typeof codingTask>;

function load<T>(file: string, schema: z.ZodType<T>): T {
  try {
    return parseYaml(schema, readFileSync(new URL(file, import.meta.url), 'utf8'));
  } catch (cause) {
    throw new Refusal(`${file}: ${messageOf(cause)}`, { cause });
  }
}

export const isOverheard = ({ in: place, text }: Message): boolean => place.startsWith('#') && !text.includes(MENTION);

export const CASES = KINDS.flatMap((kind) => {
  const splits = load(`cases/${kind}.yaml`, z.record(z.enum(SPLITS), z.array(routingCase)));
  return SPLITS.flatMap((split) =>
    splits[split].map((each) => ({
      ...each,
      kind,
      split,
      language: /\p{Script=Han}/u.test(each.message.text) ? 'Chinese' : 'English',
    })),
  );
});

export const TASKS = load('tasks.yaml', z.array(codingTask));

export const PASSED = 'The hidden check has passed.';

/** It prints its verdict, because an exit code of 0 could also come from the code that it imports. */
export const checkScript = ({ check }: CodingTask): string =>
  `import assert from 'node:assert/strict';\n${check}\nconsole.log('${PASSED}');\n`;
