/** Whom a Worker's commits credit. The server says what it knows of the person, and the daemon chooses the address. */
import { z } from 'zod';
import { isId } from '../ids.js';
import { isOperatorListed, nameOf } from '../people/people.js';
import type { Settings } from '../settings/settings.js';
import { principalOf, type Ticket } from '../tickets/tickets.js';
import { isForMember, type Machine } from './machines.js';
import { isOwnMachine } from './ownership.js';

export const coAuthor = z.object({
  /** Missing for an operator who has not said who they are. */
  name: z.string().optional(),
  /** The address that settings give for the person's commits. */
  chosen: z.string().optional(),
  /** Whether the machine's checkouts, and so their git identity, are the person's. */
  ownsCheckouts: z.boolean(),
  /** Their mail address, which may be private. */
  email: z.string().optional(),
  /** An address that tells nothing about them. */
  noReply: z.string(),
});
export type CoAuthor = z.infer<typeof coAuthor>;

/** The domain of the addresses by which a forge knows its accounts without their mail. Gitea's is its default. */
export function noReplyDomainOf(apiUrl: string): string {
  const { hostname, pathname } = new URL(apiUrl);
  return /\/api\/v1\/*$/.test(pathname) ? `noreply.${hostname}` : `users.noreply.${hostname.replace(/^api\./, '')}`;
}

/** Undefined for work that no member has asked for. */
export function coAuthorOf(
  ticket: Ticket,
  machine: Machine,
  settings: Settings,
  noReplyDomain: string,
): CoAuthor | undefined {
  const id = ticket.author;
  if (!settings.git.coAuthors || !isForMember(principalOf(ticket))) return undefined;
  const person = settings.people.find((each) => each.id === id);
  const forgeOnly = id.startsWith('@') ? id.slice(1) : undefined;
  const login = person?.github ?? forgeOnly;
  const isUnnamed = id === settings.operator && !isOperatorListed(settings);
  return {
    name: isUnnamed ? undefined : (forgeOnly ?? nameOf(settings, id)),
    chosen: person?.commitEmail,
    ownsCheckouts: isOwnMachine(machine, id, settings),
    email: person?.email,
    noReply: login ? `${login}@${noReplyDomain}` : `${isId('per', id) ? id : 'noreply'}@super-agent.invalid`,
  };
}

/** Git ends a name at an angle bracket and a trailer at a line's end, so neither may come from a person's text. */
export function trailerFor(name: string, address: string): string {
  const clean = (text: string, gap: string) => text.replace(/[\s<>\p{Cc}\p{Bidi_Control}]+/gu, gap).trim();
  return `Co-authored-by: ${clean(name, ' ') || clean(address, '')} <${clean(address, '')}>`;
}
