/**
 * Divides a member's mail into what they wrote, which has their authority, and what they quote or forward, which has
 * none. What is in doubt counts as quoted: a model can still read it there.
 */
import { head } from '../../domain/text.js';
import { MAX_MESSAGE_CHARS, MAX_SPILL_CHARS } from '../../domain/messages/triggers.js';
import { attributionLength, introducesQuote, nextFilled, startsHeaders } from './quote-heads.js';

/** No client's heading is longer, and the patterns' cost grows with the length. */
const MAX_SEARCHED_LINE_CHARS = 400;
const MAX_OWN_LINES = 5000;
/** Clients wrap at 72 to 78 columns, so a line of this length may have been broken. */
const WRAPPED_CHARS = 65;
/** Yahoo's and Samsung's plain text runs the banner on from the sender's last line. */
const RUN_ON_BANNER = /^([^>\n][^\n]{0,2000}?[^-\n])(?=-{5,30} ?\p{L}[^-\n]{3,40}-{5,30} ?\p{L}[\p{L} ]{0,20}[:：])/gmu;

export interface Divided {
  words: string;
  /** Everything from the first quoted line on, so that answers between quotes can be read beside what they answer. */
  quoted: string;
  /** Some of what counts as quoted may be the sender's after all. */
  inDoubt: boolean;
}

type Kind = 'own' | 'quoted' | 'doubtful';

interface Line {
  text: string;
  kind: Kind;
}

/** Removes what clients add invisibly: direction marks, odd spaces, and the entities that QQ leaves in plain text. */
const tidy = (line: string) =>
  head(
    line
      .replace(/\p{Cf}|&nbsp;/gu, (found) => (found === '&nbsp;' ? ' ' : ''))
      .replace(/\s+/g, ' ')
      .trim(),
    MAX_SEARCHED_LINE_CHARS,
  ).replace(/^(＞|&gt;)/, '>');

/** Mail servers put ">" before any line that starts with "From ". */
const isMarked = (line = '') => line.startsWith('>') && !line.startsWith('>From ');

/**
 * A program that wraps a quoted line may leave the rest of it without a mark. Returns how many lines from here are such
 * a continuation, and not an answer typed right under the quote.
 */
function wrappedLength(lines: string[], start: number): number {
  const above = lines[start - 1]!;
  let end = start;
  while (lines[end] && !isMarked(lines[end])) end++;
  const isLong = above.length >= WRAPPED_CHARS;
  const inMidSentence = /[^\s>.!?。！？]$/.test(above);
  const startsSmall = /^\p{Ll}/u.test(lines[start] ?? '');
  const isNested = /^> ?>/.test(above);
  const isEnclosed = isMarked(lines[end]);
  const isWrapped = isLong
    ? inMidSentence || (isEnclosed && !/[?？]$/.test(above))
    : isEnclosed && inMidSentence && (startsSmall || isNested);
  return isWrapped ? end - start : 0;
}

/** Some clients mark only the heading, and leave the mail under it unmarked. */
function isOnlyHeading(marked: string[]): boolean {
  const lines = marked.map((line) => line.replace(/^[> ]+/, '')).filter(Boolean);
  if (lines.length === 0) return false;
  const isAllFields = lines.slice(1).every((line) => /^[^:：]{1,25}[:：]/.test(line));
  return (
    attributionLength(lines, 0) === lines.length ||
    (isAllFields && [0, 1].some((at) => at < lines.length && startsHeaders(lines, at)))
  );
}

/**
 * The lines that are not plainly quoted, by index. Only a quote that is marked line by line can have the sender's lines
 * below it.
 */
function findOwn(lines: string[]): Map<number, Kind> {
  const kinds = new Map<number, Kind>();
  for (let at = 0; at < lines.length && kinds.size < MAX_OWN_LINES;) {
    const line = lines[at]!;
    if (isMarked(line)) {
      const start = at;
      while (isMarked(lines[at])) {
        at++;
        for (let left = wrappedLength(lines, at); left > 0; left--) kinds.set(at++, 'doubtful');
      }
      if (isOnlyHeading(lines.slice(start, at)) && !isMarked(lines[nextFilled(lines, at)])) break;
      continue;
    }
    if (line && startsHeaders(lines, at)) break;
    const length = line ? attributionLength(lines, at) : 0;
    if (length === 0) kinds.set(at, 'own');
    at += length || 1;
    if ((length > 0 || introducesQuote(line)) && !isMarked(lines[nextFilled(lines, at)])) break;
  }
  return kinds;
}

function sortLines(text: string): Line[] {
  const lines = head(text, MAX_MESSAGE_CHARS + MAX_SPILL_CHARS)
    .replace(RUN_ON_BANNER, '$1\n')
    .split(/\r?\n/);
  const kinds = findOwn(lines.map(tidy));
  return lines.map((line, index) => ({ text: line, kind: kinds.get(index) ?? 'quoted' }));
}

const isOwn = ({ kind }: Line) => kind === 'own';

/** What stays the same between a text's plain form and its HTML. */
const lettersOf = (text: string) =>
  text.replace(/\b(https?|mailto|cid):\S+|&nbsp;|\[image:[^\]\n]{0,200}\]|\P{L}/gu, '').toLowerCase();

/**
 * Compares a mail's plain text with its HTML. Either form may show a quote that the other hides, and a stranger can
 * shape their text to seem to end a quote in one. So below the start of a quote, a line is the sender's only if both
 * forms say so.
 */
function compare(lines: Line[], others: Line[]): Line[] {
  const letters = (some: Line[]) => head(some.map(({ text }) => lettersOf(text)).join(''), MAX_MESSAGE_CHARS);
  const [own, quoted] = [letters(others.filter(isOwn)), letters(others.filter((line) => !isOwn(line)))];
  if (quoted === '') return lines;
  let isBelow = false;
  return lines.map((line) => {
    const key = isOwn(line) ? lettersOf(line.text) : '';
    const isDenied = !own.includes(key) && (isBelow || quoted.includes(key));
    isBelow ||= isDenied || !isOwn(line);
    return isDenied ? { ...line, kind: 'doubtful' } : line;
  });
}

export function divide(body: string, alternative = ''): Divided {
  const lines = compare(sortLines(body), sortLines(alternative));
  const first = lines.findIndex((line) => !isOwn(line));
  const join = (some: Line[]) =>
    some
      .map(({ text }) => text)
      .join('\n')
      .trim();
  if (first === -1) return { words: join(lines), quoted: '', inDoubt: false };
  return {
    words: join(lines.filter(isOwn)).replace(/\n{3,}/g, '\n\n'),
    quoted: join(lines.slice(first)),
    inDoubt: lines.some(({ kind }) => kind === 'doubtful'),
  };
}
