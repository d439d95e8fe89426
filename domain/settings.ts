import ms from 'ms';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { messageOf, Refusal } from './errors.js';
import { oneLine } from './text.js';
import { AGENT } from './triggers.js';

export const MAX_SETTINGS_CHARS = 256_000;
const DAY_MS = 86_400_000;

// YAML reads `scope: 1234` as a number, though its writer meant a name.
const word = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.string().trim().min(1).max(200),
);
const positive = z.int().positive();
const role = z.enum(['owner', 'member', 'guest']);

const DURATION_HELP = 'expected a duration from 1s to 24h, such as 30s, 10m or 2h';
const duration = z
  .string(DURATION_HELP)
  .regex(/^\d[\d.]* ?[a-z]+$/i, DURATION_HELP)
  .transform((text) => ms(text as ms.StringValue))
  .refine((millis) => millis >= 1000 && millis <= DAY_MS, DURATION_HELP);

// A key with nothing after it, as when all its lines are commented out, is YAML's null.
const list = <T extends z.ZodType>(item: T) => z.preprocess((value) => value ?? [], z.array(item).max(2000));
const section = <T extends z.ZodRawShape>(shape: T) => z.preprocess((value) => value ?? {}, z.strictObject(shape));

const person = z.strictObject({
  name: word.refine((name) => name.toLowerCase() !== AGENT, `"${AGENT}" is reserved for the agent's own messages`),
  role: role.default('member'),
  slack: word.optional(),
  github: word.optional(),
  feishu: word.optional(),
  email: word.optional(),
});

const rule = z.strictObject({
  channel: word.optional(),
  scope: word.optional(),
  author: word.optional(),
  role: role.optional(),
  admit: z.enum(['request', 'candidate', 'ignore']),
});

const settingsSchema = section({
  name: word.default('super-agent'),
  people: list(person).refine(
    (people) => new Set(people.map(({ name }) => name.toLowerCase())).size === people.length,
    'two people have the same name',
  ),
  repos: list(z.strictObject({ name: word, prepare: z.string().optional() })),
  rules: list(rule),
  policies: list(z.strictObject({ name: word, prompt: z.string().min(1).max(4000) })),
  limits: section({
    workers: positive.max(1000).default(20),
    ticketTokens: positive.default(5_000_000),
    dailyTokens: positive.default(50_000_000),
    jobTime: duration.prefault('2h'),
    checkIn: duration.prefault('10m'),
  }),
  models: section({
    window: positive.min(4000).default(128_000),
    maxOutput: positive.optional(),
    idleTimeout: duration.prefault('2m'),
  }),
  watchdog: section({ every: duration.prefault('1m') }),
});

/** Durations are in milliseconds. */
export type Settings = z.infer<typeof settingsSchema>;
export type Rule = z.infer<typeof rule>;

/** Throws a Refusal that names the line of each mistake. */
export function parseSettings(yaml: string): Settings {
  if (yaml.length > MAX_SETTINGS_CHARS)
    throw new Refusal(`Settings may be at most ${MAX_SETTINGS_CHARS} characters long.`);
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false });
  const lineAt = (offset: number) => `line ${lineCounter.linePos(offset).line}`;

  const [syntaxError] = document.errors;
  if (syntaxError) throw new Refusal(`${lineAt(syntaxError.pos[0])}: ${syntaxError.message}`);

  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw new Refusal(messageOf(error));
  }
  const parsed = settingsSchema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;

  const offsetOf = (path: PropertyKey[]): number => {
    const node: unknown = document.getIn(path, true);
    if (isNode(node) && node.range) return node.range[0];
    return path.length > 0 ? offsetOf(path.slice(0, -1)) : 0;
  };
  const mistakes = parsed.error.issues.slice(0, 10).map((issue) => {
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    const found = ['string', 'number'].includes(typeof issue.input) ? ` is "${oneLine(String(issue.input), 60)}"` : '';
    return `${lineAt(offsetOf(path))}: ${path.join('.') || 'the document'}${found}: ${issue.message}`;
  });
  throw new Refusal(mistakes.join('\n'));
}
