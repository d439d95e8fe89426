/** The small shapes that settings are made of. */
import ms from 'ms';
import { z } from 'zod';
import { isTimeZone } from './time.js';

const DAY_MS = 86_400_000;

// YAML reads `scope: 1234` as a number, though its writer meant a name.
export const word = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  z.string().trim().min(1).max(200),
);
export const positive = z.int().positive();

const DURATION_HELP = 'expected a duration from 1s to 24h, such as 30s, 10m or 2h';
export const duration = z
  .string(DURATION_HELP)
  .regex(/^\d[\d.]* ?[a-z]+$/i, DURATION_HELP)
  .transform((text) => ms(text as ms.StringValue))
  .refine((millis) => millis >= 1000 && millis <= DAY_MS, DURATION_HELP);

// A key with nothing after it, as when all its lines are commented out, is YAML's null.
export const list = <T extends z.ZodType>(item: T) => z.preprocess((value) => value ?? [], z.array(item).max(2000));
export const section = <T extends z.ZodRawShape>(shape: T) =>
  z.preprocess((value) => value ?? {}, z.strictObject(shape));

export const named = <T extends z.ZodType<{ name: string }>>(item: T, what: string) =>
  list(item).refine(
    (items) => new Set(items.map(({ name }) => name.toLowerCase())).size === items.length,
    `two ${what} have the same name`,
  );
export const timezone = word.refine(isTimeZone, 'expected an IANA time zone, such as Europe/Berlin');
