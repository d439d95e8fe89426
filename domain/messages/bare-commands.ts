import type { Replied } from './triggers.js';

/** The few things that people can say without a model. */
export interface BareCommand {
  /** `yes` stands for any words that might be meant as an approval. `plain-answers.ts` says whether they are one. */
  verb: 'stop' | 'continue' | 'status' | 'join' | 'approve' | 'deny' | 'yes' | 'send' | 'discard' | 'apply' | 'undo';
  /**
   * A Ticket's, an approval's, a draft's or a change's id, "all", or for `stop` also "these". Without it, the
   * Thread or the sender decides what is meant.
   */
  target?: string;
  /** The approval holds for the rest of the Ticket. */
  always?: boolean;
  /** The approval's hosts are allowed on its machine for good. */
  host?: boolean;
}

export interface CommandContext {
  /** The message is in the sender's chat, and in no Thread. */
  topLevel: boolean;
  relayed: boolean;
  /** Outsiders may be able to read the answer. */
  exposed: boolean;
  /** The message that its author has chosen to answer. */
  replied?: Replied;
  /** The message is an edit, or has something attached, so even a plain yes in it may mean something else. */
  qualified?: boolean;
  /** As in `Incoming`. */
  sentAt?: number;
}

const VERBS = new Map<string, BareCommand['verb']>([
  ['stop', 'stop'],
  ['停', 'stop'],
  ['停止', 'stop'],
  ['continue', 'continue'],
  ['继续', 'continue'],
  ['status', 'status'],
  ['status?', 'status'],
  ['状态', 'status'],
  ['join', 'join'],
  ['加入', 'join'],
  ['approve', 'approve'],
  ['批准', 'approve'],
  ['deny', 'deny'],
  ['拒绝', 'deny'],
  ['send', 'send'],
  ['发送', 'send'],
  ['discard', 'discard'],
  ['丢弃', 'discard'],
  ['apply', 'apply'],
  ['应用', 'apply'],
  ['undo', 'undo'],
  ['revert', 'undo'],
  ['撤销', 'undo'],
  ...['yes', 'y', 'ok', 'okay', 'sure', 'approved', '好', '可以'].map((word) => [word, 'yes'] as const),
]);

const THE_CHANGE = /^(this|that|(the|this|that) change)$/;
/** The words of the button that allows a host for good, as people type them. */
const ALWAYS_ALLOW = /^(always allow (this host|these hosts)( on this machine)?|(在这台机器上)?始终允许(此|这些)主机)$/;
const ID_PREFIXES: Partial<Record<BareCommand['verb'], string>> = {
  send: 'drf',
  discard: 'drf',
  apply: 'chg',
  undo: 'chg',
};

// A question mark stays with its word: "stop?" asks, and does not order.
const wordsOf = (text: string): string[] =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}_?-]+/gu) ?? [];

function parseVerdict(verb: 'approve' | 'deny', words: string[]): BareCommand | undefined {
  const target = words.find((word) => /^apr_\w+$/.test(word));
  const scope = words.filter((word) => word !== target).join(' ');
  if (['', 'once', 'always'].includes(scope)) return { verb, target, always: scope === 'always' };
  // Without an id, "approve host" may just as well mean this once.
  if (target && /^(always )?hosts?$/.test(scope)) return { verb, target, host: true };
  // A refusal may give its reason. An approval with a condition cannot be taken as it stands.
  if (target !== words[0]) return undefined;
  return { verb: verb === 'deny' ? verb : 'yes', target };
}

/** Recognises the likes of "stop" and "continue tkt_…" as people type them. Anything wordier is for a model to read. */
export function parseBareCommand(text: string, agentName: string): BareCommand | undefined {
  // Whoever quotes a command does not give it.
  if (/^ *>/m.test(text)) return undefined;
  const fillers = ['please', ...wordsOf(agentName)];
  const words = wordsOf(text).filter((word) => !fillers.includes(word));
  if (ALWAYS_ALLOW.test(words.join(' '))) return { verb: 'approve', host: true };
  const agrees = VERBS.get(words[0] ?? '') === 'yes' && ['send', 'apply'].includes(VERBS.get(words[1] ?? '') ?? '');
  const [first = '', target, ...rest] = words.slice(agrees ? 1 : 0);
  const verb = VERBS.get(first);
  if (verb === 'approve' || verb === 'deny') return parseVerdict(verb, target === undefined ? [] : [target, ...rest]);
  if ((verb === 'apply' || verb === 'undo') && THE_CHANGE.test([target, ...rest].join(' '))) return { verb };
  if (!verb || rest.length > 0) return undefined;
  if (verb === 'join') return /^tkt_\w+$/.test(target ?? '') ? { verb, target } : undefined;
  if (target === undefined) return { verb };
  if (verb === 'stop' && target === 'these') return { verb, target };
  const prefix = ID_PREFIXES[verb];
  if (prefix)
    return target === 'it' ? { verb } : new RegExp(`^${prefix}_\\w+$`).test(target) ? { verb, target } : undefined;
  return target === 'all' || /^tkt_\w+$/.test(target) ? { verb, target } : undefined;
}
