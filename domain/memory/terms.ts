/**
 * Turns text into the terms that search compares. PostgreSQL's own parser needs to be told the language, and does not
 * split Chinese or Japanese at all.
 */

const UNSPACED = String.raw`\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUN = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}]+`, 'gu');
const WORD = /[\p{L}\p{N}\p{M}]+/gu;
const CAMEL_HUMP = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
/** In other scripts a mark is part of the letter, and people do not leave it out. */
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])\p{M}+/gu;
/** Letters that Unicode does not take apart. */
const PLAIN: Record<string, string> = { ß: 'ss', ø: 'o', ł: 'l', đ: 'd', æ: 'ae', œ: 'oe', ı: 'i', ς: 'σ' };

const MAX_TERM_CHARS = 40;
const MAX_TERMS = 10_000;

function fold(word: string): string {
  const folded = word.toLowerCase().replace(/[ßøłđæœıς]/g, (letter) => PLAIN[letter] ?? letter);
  return [...folded].slice(0, MAX_TERM_CHARS).join('');
}

/**
 * Scripts without spaces are cut into overlapping pairs. In a text the last character stands alone too, so that every
 * character begins some term and a query of one character finds it.
 */
function* split(text: string, isQuery: boolean): Generator<string> {
  for (const [word] of text.normalize('NFKD').replace(ACCENTS, '').normalize('NFC').matchAll(WORD)) {
    for (const [run, unspaced] of word.matchAll(RUN)) {
      if (unspaced === undefined) {
        yield* [run, ...run.split(CAMEL_HUMP)].map(fold);
        continue;
      }
      const characters = [...run];
      const pairs = characters.map((character, index) => character + (characters[index + 1] ?? ''));
      yield* isQuery && pairs.length > 1 ? pairs.slice(0, -1) : pairs;
    }
  }
}

export const termsOf = (text: string): string[] => [...new Set(split(text, false))].slice(0, MAX_TERMS);

export const queryWords = (query: string): string[] => [...new Set(split(query, true))];

const ENGLISH_ENDING = /(?<=^[a-z]{3,})(ations?|ments?|ings?|ions?|ies|ied|ers?|ed|es|ly|(?<!s)s|e|y)$/;
const SHORTEST_FALLBACK = 4;
const MAX_FALLBACKS = 3;

function stemLength(word: string): number {
  const { length } = word;
  // Languages beyond the Latin alphabet tend to put longer endings on shorter stems.
  if (/[^a-z]/.test(word)) return length - (length >= 7 ? 3 : length >= 5 ? 2 : length === 4 ? 1 : 0);
  const stripped = word.replace(ENGLISH_ENDING, '');
  const english = stripped === word ? word : stripped.replace(/(?<=..)([bdgmnprt])\1$/, '$1');
  return Math.min(english.length, length - (length >= 9 ? 3 : length >= 6 ? 2 : length === 5 ? 1 : 0));
}

/**
 * The prefixes that a word's other forms are likely to share, in any language. The best guess comes first, and shorter
 * ones follow in case it finds nothing. A word that must match whole has none.
 */
export function stemsOf(word: string): string[] {
  if (new RegExp(`^[${UNSPACED}]`, 'u').test(word)) return [...word].length === 1 ? [word] : [];
  // A commit is known by the start of its hash, but 404 is not 4040.
  if (/\p{N}|[^\0-\uFFFF]/u.test(word)) return word.length >= 7 ? [word] : [];
  if (word.length < 3) return [];
  const best = stemLength(word);
  const fallbacks = Math.max(0, Math.min(MAX_FALLBACKS, best - SHORTEST_FALLBACK));
  return Array.from({ length: fallbacks + 1 }, (_, index) => word.slice(0, best - index));
}
