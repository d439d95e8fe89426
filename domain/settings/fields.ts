/** The small shapes that settings are made of. */
import ms from 'ms';
import { z } from 'zod';
import { DAY_MS, isTimeZone } from '../time.js';

/** The key under which a schema notes what else may be written for it, so that the JSON Schema allows that too. */
export const OTHER_FORMS = 'x-other-forms';

/** Takes other forms of a value, which `convert` turns into the one that `schema` checks. */
export const lenient = <T extends z.ZodType>(
  forms: z.core.JSONSchema.BaseSchema[],
  convert: (value: unknown) => unknown,
  schema: T,
) => z.preprocess(convert, schema).meta({ [OTHER_FORMS]: forms });

/** An item that may be written as its name alone. */
export const orName = <T extends z.ZodType>(item: T) =>
  lenient([{ type: 'string' }], (value) => (typeof value === 'string' ? { name: value } : value), item);

// YAML reads `scope: 1234` as a number, though its writer meant a name. A copied name may hold no-break spaces.
export const word = lenient(
  [{ type: 'number' }],
  (value) => (typeof value === 'number' || typeof value === 'string' ? String(value).replaceAll('\u00A0', ' ') : value),
  z.string().trim().min(1).max(200),
);
export const positive = z.int().positive();

const millis = (text: string) => ms(text as ms.StringValue);

function durationUpTo(maxMs: number, help: string) {
  return z
    .string(help)
    .regex(/^\d[\d.]* ?[a-zA-Z]+$/, { error: help, abort: true })
    .refine((text) => millis(text) >= 1000 && millis(text) <= maxMs, help)
    .transform(millis);
}

export const duration = durationUpTo(DAY_MS, 'expected a duration from 1s to 24h, such as 30s, 10m or 2h');
export const longDuration = durationUpTo(Infinity, 'expected a duration, such as 12h or 30d');

/** Budgets and a week's usual spending are worked out from stored records, so those must be kept for over a week. */
export const retained = longDuration.refine((millis) => millis >= 8 * DAY_MS, 'expected a duration of 8d or more');

export const durationOrOff = (usual: string) =>
  lenient(
    [{ enum: ['off', false] }],
    (value) => (value === 'off' || value === false ? null : value),
    duration.nullable().prefault(usual),
  );

// A key with nothing after it, as when all its lines are commented out, is YAML's null.
export const list = <T extends z.ZodType>(item: T) =>
  lenient([{ type: 'null' }], (value) => value ?? [], z.array(item).max(10_000));
export const section = <T extends z.ZodRawShape>(shape: T, error?: z.core.$ZodErrorMap) =>
  lenient([{ type: 'null' }], (value) => value ?? {}, z.strictObject(shape, { error }));

/** For a switch that people look for in the settings, though each machine's owner decides it. */
export const setInPolicy = (key: string): string =>
  `this is turned on or off in each machine's policy, and not in the settings; write "${key}: off" in its policy.yaml`;

export const named = <T extends z.ZodType<{ name: string }>>(item: T, what: string) =>
  list(item).superRefine((items, context) => {
    const names = new Set<string>();
    const twice = items.find(({ name }) => names.size === names.add(name.toLowerCase()).size);
    if (twice) context.addIssue(`two ${what} have the same name, ${JSON.stringify(twice.name)}`);
  });
export const timezone = word.refine(isTimeZone, 'expected an IANA time zone, such as Europe/Berlin');

/** A machine's name becomes part of the names of a task queue, a file and a service. */
export const machineName = word.refine(
  (name) => /^[a-z\d][a-z\d_-]{0,39}$/.test(name),
  'expected up to 40 small letters, digits, "_" and "-"',
);
