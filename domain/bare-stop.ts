/** `target` is a Ticket's id or "all"; without it, the Thread or the sender decides what is meant. */
export interface BareStop {
  target?: string;
}

const STOP_WORDS = ['stop', '停', '停止'];

// A question mark stays with its word: "stop?" asks, and does not order.
const wordsOf = (text: string): string[] =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .match(/[\p{L}\p{N}_?-]+/gu) ?? [];

/** Recognises "stop", "stop all" and "stop tkt_…" as people type them. Anything wordier is for a model to read. */
export function parseBareStop(text: string, agentName: string): BareStop | undefined {
  const fillers = ['please', ...wordsOf(agentName)];
  const [verb = '', target, ...rest] = wordsOf(text).filter((word) => !fillers.includes(word));
  if (!STOP_WORDS.includes(verb) || rest.length > 0) return undefined;
  if (target === undefined) return {};
  return target === 'all' || /^tkt_\w+$/.test(target) ? { target } : undefined;
}
