/** The few things that people can say without a model. */
export interface BareCommand {
  verb: 'stop' | 'continue' | 'status';
  /** A Ticket's id or "all". Without it, the Thread or the sender decides what is meant. */
  target?: string;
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
]);

// A question mark stays with its word: "stop?" asks, and does not order.
const wordsOf = (text: string): string[] =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}_?-]+/gu) ?? [];

/** Recognises the likes of "stop" and "continue tkt_…" as people type them. Anything wordier is for a model to read. */
export function parseBareCommand(text: string, agentName: string): BareCommand | undefined {
  const fillers = ['please', ...wordsOf(agentName)];
  const [first = '', target, ...rest] = wordsOf(text).filter((word) => !fillers.includes(word));
  const verb = VERBS.get(first);
  if (!verb || rest.length > 0) return undefined;
  if (target === undefined) return { verb };
  return target === 'all' || /^tkt_\w+$/.test(target) ? { verb, target } : undefined;
}
