/** Splits Markdown into messages that each render whole. */
import { lexer, type Token, type Tokens } from 'marked';
import { fenced, oneLine } from '../../domain/text.js';

const GRAPHEMES = new Intl.Segmenter(undefined, { granularity: 'grapheme' });
/** A run of this length fits any channel's limit, however it is escaped. */
const RUN_CHARS = 100;

type Fits = (markdown: string) => boolean;

/** Joins the pieces into as few groups as possible, each of which fits after `wrap`. */
function pack(pieces: string[], fits: Fits, wrap = (text: string) => text): string[] {
  const groups: string[] = [];
  for (const piece of pieces) {
    const last = groups.at(-1);
    if (last !== undefined && fits(wrap(last + piece))) groups[groups.length - 1] = last + piece;
    else groups.push(piece);
  }
  return groups.map(wrap);
}

/**
 * Splits text into lines. A line that is too long is split between words, and a word that is too long between
 * characters.
 */
function breakable(text: string, fits: Fits): string[] {
  const isShort = (run: string) => run.length <= RUN_CHARS;
  const ofWord = (word: string) =>
    isShort(word)
      ? [word]
      : pack(
          Array.from(GRAPHEMES.segment(word), ({ segment }) => segment),
          isShort,
        );
  return text
    .split(/(?<=\n)/)
    .flatMap((line) => (fits(line) ? [line] : pack(line.split(/(?<= )/).flatMap(ofWord), isShort)));
}

function splitBlock(block: Token, fits: Fits): string[] {
  const { type, raw } = block;
  if (fits(raw)) return [raw];
  const [head = '', rule = '', ...rows] = raw.split(/(?<=\n)/);
  if (type === 'table' && rows.every((row) => fits(head + rule + row)))
    return pack(rows, fits, (body) => `${head}${rule}${body}\n`);
  if (type !== 'code' && type !== 'table') return pack(breakable(raw, fits), fits);
  const { text = raw, lang } = block as Partial<Tokens.Code>;
  const fence = (code: string) => `${fenced([code.replace(/\n$/, '')], oneLine(lang ?? '', 20))}\n\n`;
  return pack(
    breakable(text, (line) => fits(fence(line))),
    fits,
    fence,
  );
}

/** `render` makes the channel's own form, which is what must be within the limit. */
export function splitMarkdown(markdown: string, render: (markdown: string) => string, maxChars: number): string[] {
  const fits = (text: string) => text.length <= maxChars && render(text).length <= maxChars;
  const parts = fits(markdown)
    ? [markdown]
    : pack(
        lexer(markdown).flatMap((block) => splitBlock(block, fits)),
        fits,
      );
  return parts.map(render).filter((part) => part.trim() !== '');
}
