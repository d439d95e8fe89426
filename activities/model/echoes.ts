/** A provider's error can quote the request, and errors go to places that are not private to that conversation. */
import type { Prompt } from './prompt.js';

/** Chinese and Japanese have no spaces, so each of their characters counts as a word. */
const WORD =
  /\\u[\da-f]{4}|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}])+/giu;
const STATUS = /^[1-5]\d\d\b/;
/** Anything shorter is a part of some word in every conversation. */
const SHORTEST_PART = 4;

/** A quotation may be cut anywhere, so a part of a word counts as that word. */
function finderIn(value: unknown): (word: string) => boolean {
  const text = JSON.stringify(value).toLowerCase();
  const words = new Set(text.replace(/\\[nrt]/g, ' ').match(WORD));
  return (word) => (word.length < SHORTEST_PART ? words.has(word) : text.includes(word));
}

/**
 * Blanks each word that the conversation has and the instructions lack, and each escaped character. The status at the
 * start is not the provider's wording, and stays.
 */
export function withoutEchoes(said: string, { system, tools, entries }: Prompt): string {
  const [isInConversation, isInInstructions] = [finderIn(entries), finderIn([system, tools])];
  const isEcho = (word: string) => word.startsWith('\\') || (isInConversation(word) && !isInInstructions(word));
  const [status = ''] = STATUS.exec(said) ?? [];
  const rest = said.slice(status.length).replace(WORD, (word) => (isEcho(word.toLowerCase()) ? '…' : word));
  return status + rest.replace(/…(\s*…)+/g, '…');
}
