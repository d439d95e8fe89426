/** A provider's error can quote the request, and errors go to places that are not private to that conversation. */
import type { Prompt } from './prompt.js';

/** Chinese and Japanese have no spaces, so each of their characters counts as a word. */
const WORD =
  /\\u[\da-f]{4}|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}])+/giu;
const STATUS = /^[1-5]\d\d\b/;

/**
 * Blanks each word that the conversation has and the instructions lack. A quotation may be cut anywhere, so parts of
 * words count, and so does an escaped character. The status at the start is not the provider's wording, and stays.
 */
export function withoutEchoes(said: string, { system, tools, entries }: Prompt): string {
  const conversation = JSON.stringify(entries).toLowerCase();
  const instructions = JSON.stringify([system, tools]).toLowerCase();
  const isEcho = (word: string) =>
    word.startsWith('\\') || (conversation.includes(word) && !instructions.includes(word));
  const [status = ''] = STATUS.exec(said) ?? [];
  const rest = said.slice(status.length).replace(WORD, (word) => (isEcho(word.toLowerCase()) ? '…' : word));
  return status + rest.replace(/…(\s*…)+/g, '…');
}
