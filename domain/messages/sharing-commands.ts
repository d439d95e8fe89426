/** Recognises "share", "unshare" and "hand to Bo" as people type them. Anything wordier is for a model to read. */
export type SharingCommand =
  | { verb: 'share' | 'unshare'; target?: string }
  /** `to` is whatever stands where a name should. */
  | { verb: 'hand over'; target?: string; to: string; note?: string };

/** The command itself is never longer, although its note may be. */
const MAX_ORDER_CHARS = 300;

const TICKET = /\btkt_\w+/i;
const IT = '(?: (?:it|this|that)(?: (?:one|task|ticket))?)?';
const IT_ZH = '(?:把? ?(?:它|这个任务|这个|任务)?) ?';
const SHARE = new RegExp(`^(?:share${IT}(?: with (?:the team|everyone))?|${IT_ZH}(?:共享|分享)(?:给团队)?)$`, 'i');
const UNSHARE = new RegExp(`^(?:(?:unshare|stop sharing)${IT}|make${IT} private|(?:取消|停止)(?:共享|分享))$`, 'i');
const HAND = new RegExp(`^(?:hand${IT}(?:[ -]?(?:over|off))?${IT} to |${IT_ZH}(?:转交给|移交给|交给) ?)([^?]+)$`, 'i');

/** Takes away a "please" and the agent's name, at either end. */
export function withoutFillers(text: string, names: string[]): string {
  const fillers = ['please', ...names].map((name) => name.toLowerCase());
  const isFiller = (word: string) => fillers.includes(word.replace(/^@|[,.!]+$/g, '').toLowerCase());
  const words = text.split(/\s+/).filter(Boolean);
  const own = words.slice(
    words.findIndex((word) => !isFiller(word)),
    words.findLastIndex((word) => !isFiller(word)) + 1,
  );
  return own.join(' ').replace(/^请 ?|[\s,.!。]+$/g, '');
}

/** `names` are those by which the text may address the agent. A note follows a colon or a line break. */
export function parseSharingCommand(text: string, names: string[]): SharingCommand | undefined {
  const [, said = '', rest = ''] = /^([^:：\n]*)[:：\n]?([^]*)$/.exec(text.trim()) ?? [];
  if (said.length > MAX_ORDER_CHARS) return undefined;
  const plain = said.normalize('NFKC').replace(/[`*]/g, '');
  const target = TICKET.exec(plain)?.[0].toLowerCase();
  const order = withoutFillers(plain.replace(TICKET, ' '), names);
  const note = rest.trim() || undefined;

  const [, to] = HAND.exec(order) ?? [];
  if (to) return { verb: 'hand over', target, to, note };
  if (note) return undefined;
  if (SHARE.test(order)) return { verb: 'share', target };
  return UNSHARE.test(order) ? { verb: 'unshare', target } : undefined;
}
