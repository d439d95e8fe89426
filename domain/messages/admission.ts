import { hasAuthority, nameOf, sameName } from '../people/people.js';
import { activePolicies } from '../settings/policies.js';
import type { Rule, Settings } from '../settings/settings.js';
import { recipientOf } from './channels.js';
import type { Incoming } from './triggers.js';

export interface Admission {
  kind: 'request' | 'candidate' | 'ignored';
  why: string;
}

function matches(rule: Rule, { channel, scope, author, bot, event, addressed }: Incoming): boolean {
  // Whoever has the agent listen to a channel still wants an answer when they speak to it there.
  if (rule.admit === 'candidate' && rule.addressed === undefined && addressed && hasAuthority(author.role))
    return false;
  return (
    (rule.addressed === undefined || rule.addressed === addressed) &&
    (rule.channel === undefined || rule.channel === channel) &&
    (rule.scope === undefined || rule.scope === scope) &&
    (rule.author === undefined || sameName(rule.author, author.name)) &&
    (rule.role === undefined || rule.role === author.role) &&
    (rule.bot === undefined || rule.bot === bot) &&
    (rule.event === undefined || rule.event === event)
  );
}

function byDefault({ author: { role }, addressed }: Incoming, followed: boolean, recipientName?: string): Admission {
  if (addressed && hasAuthority(role)) {
    return { kind: 'request', why: 'it was addressed to the agent' };
  }
  if (followed) return { kind: 'candidate', why: 'a Ticket subscribes to its Thread' };
  if (recipientName) return { kind: 'candidate', why: `it is for ${recipientName}` };
  if (!hasAuthority(role)) return { kind: 'ignored', why: `its author is a ${role}` };
  return { kind: 'ignored', why: 'it was not addressed to the agent' };
}

/**
 * Sorts a message without a model. No rule can lend authority to a guest or a bot.
 * `followed` says that an open Ticket which may hear this author subscribes to the Thread.
 */
export function admit(settings: Settings, message: Incoming, followed: boolean): Admission {
  if (message.ignore) return { kind: 'ignored', why: message.ignore };
  const recipient = recipientOf({ ...message, role: message.author.role });
  const recipientName = recipient && nameOf(settings, recipient);
  const index = settings.rules.findIndex((rule) => matches(rule, message));
  const rule = settings.rules[index];
  const { kind, why }: Admission = rule
    ? { kind: rule.admit === 'ignore' ? 'ignored' : rule.admit, why: `rule ${index + 1} matched` }
    : byDefault(message, followed, recipientName);

  const { role } = message.author;
  if (kind === 'ignored' || hasAuthority(role)) return { kind, why };
  if (role === 'guest' && activePolicies(settings, { guests: true, recipient }).length === 0) {
    return {
      kind: 'ignored',
      why: recipient
        ? `it is for ${recipientName}, who has no policy`
        : 'its author is a guest, and no policy listens to guests',
    };
  }
  return { kind: 'candidate', why: kind === 'request' ? `${why}, but a ${role} makes no requests` : why };
}
