import ms from 'ms';
import { z } from 'zod';
import { READY_POLICIES } from './policies.js';
import { isTimeZone } from './time.js';
import { AGENT } from './triggers.js';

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

const named = <T extends z.ZodType<{ name: string }>>(item: T, what: string) =>
  list(item).refine(
    (items) => new Set(items.map(({ name }) => name.toLowerCase())).size === items.length,
    `two ${what} have the same name`,
  );
const timezone = word.refine(isTimeZone, 'expected an IANA time zone, such as Europe/Berlin');

const person = z.strictObject({
  name: word.refine((name) => name.toLowerCase() !== AGENT, `"${AGENT}" is reserved for the agent's own messages`),
  role: role.default('member'),
  timezone: timezone.optional(),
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
  bot: z.boolean().optional(),
  event: word.optional(),
  admit: z.enum(['request', 'candidate', 'ignore']),
});

const policy = z
  .strictObject({
    name: word,
    prompt: z.string().trim().min(1).max(4000).optional(),
    mode: z.enum(['off', 'observe', 'auto']).default('auto'),
    guests: z.boolean().default(false),
    dailyMessages: z.int().nonnegative().default(10),
  })
  .transform(({ prompt, ...rest }) => ({ ...rest, prompt: prompt ?? READY_POLICIES.get(rest.name) ?? '' }))
  .refine(
    ({ prompt }) => prompt !== '',
    `needs a prompt, or a ready policy's name: ${[...READY_POLICIES.keys()].join(', ')}`,
  );

const promptText = z.string().max(32_000).optional();
// Plain text is the common case, and adds to the shipped prompt.
const prompt = z.preprocess(
  (value) => (typeof value === 'string' ? { add: value } : (value ?? undefined)),
  z.strictObject({ add: promptText, replace: promptText }).optional(),
);

export const settingsSchema = section({
  name: word.default('super-agent'),
  timezone: timezone.default(Intl.DateTimeFormat().resolvedOptions().timeZone),
  people: named(person, 'people'),
  bots: list(
    z.preprocess((value) => (typeof value === 'string' ? { name: value } : value), z.strictObject({ name: word })),
  ),
  repos: list(z.strictObject({ name: word, prepare: z.string().optional() })),
  rules: list(rule),
  policies: named(policy, 'policies'),
  candidates: section({ quiet: duration.prefault('10s'), maxWait: duration.prefault('2m') }),
  speculation: section({ reservedWorkers: positive.optional() }),
  prompts: section({ router: prompt, worker: prompt, judge: prompt, guest: prompt }),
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

export type Policy = z.infer<typeof policy>;

/** The Worker slots that speculation never takes. */
export function reservedWorkers({ speculation, limits }: Settings): number {
  return speculation.reservedWorkers ?? Math.ceil(limits.workers / 4);
}
