import { sameName } from './people.js';
import type { Rule } from './settings.js';
import type { Incoming } from './triggers.js';

export interface Admission {
  kind: 'request' | 'candidate' | 'ignored';
  why: string;
}

function matches(rule: Rule, { channel, scope, author }: Incoming): boolean {
  return (
    (rule.channel === undefined || rule.channel === channel) &&
    (rule.scope === undefined || rule.scope === scope) &&
    (rule.author === undefined || sameName(rule.author, author.name)) &&
    (rule.role === undefined || rule.role === author.role)
  );
}

/** Sorts a message without a model. No rule can lend a guest authority. */
export function admit(rules: Rule[], message: Incoming): Admission {
  if (message.author.role === 'guest') return { kind: 'ignored', why: 'its author is a guest' };
  const rule = rules.find((each) => matches(each, message));
  if (rule) {
    return { kind: rule.admit === 'ignore' ? 'ignored' : rule.admit, why: `rule ${rules.indexOf(rule) + 1} matched` };
  }
  return message.addressed
    ? { kind: 'request', why: 'it was addressed to the agent' }
    : { kind: 'ignored', why: 'it was not addressed to the agent' };
}
