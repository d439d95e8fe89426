/**
 * The settings of mailboxes and calendars. Settings are stored and shown, so a secret stands there as its variable's
 * name.
 */
import { z } from 'zod';
import { duration, word } from '../settings/fields.js';

export const emailAddress = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s@<>(),;:"\\]+@[^\s@<>(),;:"\\]+$/, 'expected an address such as ada@example.com');

const variable = (prefix: string) =>
  z
    .string()
    .transform((given) => given.trim().replace(/^\$\{?|\}$/g, ''))
    .refine(
      (name) => new RegExp(`^${prefix}_\\w+$`).test(name),
      `expected the name of a variable in .env that starts with ${prefix}_, and not the secret itself`,
    );

/** A bare host is reached with TLS, on the usual port. */
const server = (scheme: string) =>
  word
    .transform((given) =>
      given.includes('://') ? given : `${scheme}${/:(25|143|587)$/.test(given) ? '' : 's'}://${given}`,
    )
    .refine(
      (url) => URL.canParse(url) && new RegExp(`^${scheme}s?://[^/@]+/?$`).test(url),
      `expected a host, or ${scheme}s://host:port`,
    );

export const mailbox = z.strictObject({
  address: emailAddress,
  /** A mailbox without an owner is the agent's own. */
  owner: word.optional(),
  imap: server('imap'),
  smtp: server('smtp'),
  user: word.optional(),
  password: variable('MAILBOX'),
  /** The name under which the provider signs its Authentication-Results. */
  trust: word.optional(),
});
export type Mailbox = z.infer<typeof mailbox>;

const address = z.union(
  [
    z
      .string()
      .trim()
      .max(2000)
      .regex(/^(https?|webcal):\/\/\S+$/),
    variable('CALENDAR'),
  ],
  'expected an https:// address, or a CALENDAR_… variable that holds one',
);

export const calendar = z
  .strictObject({
    name: word,
    owner: word,
    ics: address.optional(),
    caldav: address.optional(),
    user: word.optional(),
    password: variable('CALENDAR').optional(),
    poll: duration.prefault('5m'),
    upcoming: duration.prefault('10m'),
  })
  .refine(({ ics, caldav }) => (ics === undefined) !== (caldav === undefined), 'needs either ics or caldav');
export type Calendar = z.infer<typeof calendar>;
