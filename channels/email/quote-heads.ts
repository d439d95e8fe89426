/**
 * Recognises the lines that mail programs put above an earlier mail. Their shape decides, since it is the same in every
 * language. The lists of words settle the cases that have too little shape, such as a sender with no address, and
 * those in which a member's own text has the same shape.
 */
import {
  FORWARD_INTRO,
  FROM_LABEL,
  HAS_VERB,
  HEADING_BEFORE_DATE,
  MAIL_LABEL,
  NAMES_MAIL,
  NOBODY_ELSE_WROTE,
  ORDINARY_LABEL,
  SENDER_LABEL,
  WROTE,
} from './quote-words.js';

const UP_TO_VERB = new RegExp(`^.*${WROTE.source}`, 'iu');
const OLD_GMAIL = /^\d{4}[/-]\d\d?[/-]\d\d? (\d\d:\d\d GMT\S* \p{Lu}|[^<]*<\S+@\S+>$)/u;

const ADDRESS = /[\w.+-]@[\w-]+\.\w/;
const BRACKETED_ADDRESS = /([<[(]|&lt;)\s*[^\s<>@]{1,80}@[\w-]+\./;
/** Also in the Persian and the Thai calendar, and in other digits. */
const YEAR = /(?<!\p{Nd})((14|19|20|25)\d\d|[^\P{Nd}\d]{4})(?!\p{Nd})|\d[/.-]\d\d?[/.-]\d\d/u;
const TIME = /(?<![\p{Nd}.])\p{Nd}{1,2}[:：.h时時]\s?\p{Nd}{2}(?![.]?\p{Nd})/u;
const isDated = (text: string) => YEAR.test(text) && TIME.test(text);

/** A label of a few words and a colon. Gmail's plain text shows Outlook's bold labels as "*From:*". */
const FIELD =
  /^(?:[:|] )?\*{0,2}(\p{L}[\p{L}\p{M}.-]{0,24}(?: [\p{L}\p{M}.-]{1,15}){0,2})\*{0,2} ?[:：](?!\/\/)\*{0,2}(.*)$/u;
const RULE = /^\*?[-_=—─]{8,}\*?$/;
const BANNER = /^\*?([-_=—─]{2,}) ?([^-_=—─|+]*\p{L}.*?)[-_=—─]{2,}/u;

const MAX_HEADER_LINES = 40;
/** Blank lines and wrapped values stand between fields. A wrapped list of recipients may be longer. */
const MAX_GAP = 3;
const MAX_ATTRIBUTION_LINES = 3;

interface Field {
  label: string;
  value: string;
}

function fieldsAt(lines: string[], start: number): Field[] {
  const fields: Field[] = [];
  let gap = 0;
  for (const line of lines.slice(start, start + MAX_HEADER_LINES)) {
    const [, label, value = ''] = FIELD.exec(line) ?? [];
    const last = fields.at(-1);
    if (label) {
      fields.push({ label, value });
      gap = 0;
    } else if (
      !last ||
      (!/[@;]/.test(line) && ++gap > MAX_GAP) ||
      line.startsWith('>') ||
      RULE.test(line) ||
      BANNER.test(line)
    )
      break;
    else if (gap <= 1 && (last.value === '' || last.value.endsWith('<'))) last.value += line;
  }
  return fields;
}

export function nextFilled(lines: string[], from: number): number {
  while (lines[from] === '') from++;
  return from;
}

const isSender = ({ label }: Field) => SENDER_LABEL.test(label.replace(/(?<=\p{sc=Han}) /gu, ''));

const mayBeSender = (field: Field) => isSender(field) || !ORDINARY_LABEL.test(field.label);

/** Whether a "From" starts something other than a mail: a journey, a period, or the `from:` of a program's settings. */
function isOtherFrom(first: Field, others: Field[]): boolean {
  if (!FROM_LABEL.test(first.label)) return false;
  if (first.label === 'from')
    return !first.value.includes('<') && !others.some(({ value }) => YEAR.test(value) || TIME.test(value));
  return ![first, ...others].some(({ label, value }) => MAIL_LABEL.test(label) || ADDRESS.test(value));
}

/**
 * Whether a block of headers starts here, such as "From: …", "Sent: …", "Subject: …". A member's own "To: …" and
 * "Subject: …" for a draft do not count.
 */
function isHeaderBlock(lines: string[], start: number): boolean {
  const [first, ...others] = fieldsAt(lines, start);
  if (!first) return false;
  const hasDate = others.some(({ value }) => isDated(value));
  if (isSender(first))
    return !isOtherFrom(first, others) && (ADDRESS.test(first.value) || hasDate || others.length >= 2);
  if (!FIELD.test(lines[start + 1] ?? '') && lines[start + 1] !== '' && !ADDRESS.test(lines[start + 1] ?? ''))
    return false;
  if (ADDRESS.test(first.value) && mayBeSender(first))
    return hasDate && others.length >= (BRACKETED_ADDRESS.test(first.value) ? 1 : 2);
  // Some put the subject or the date first. A label with nothing after it is the member's "Look at this:".
  const sender = others.slice(0, 3).find(isSender);
  const isTight = FIELD.test(lines[start + 1] ?? '') && first.value.trim() !== '';
  return isTight && sender !== undefined && sender !== others[0] && ADDRESS.test(sender.value);
}

/**
 * Whether headers follow a horizontal rule or a banner. There, fewer fields are enough than `isHeaderBlock` asks for.
 */
function hasFieldsUnder(lines: string[], start: number): boolean {
  const below = nextFilled(lines, start + 1);
  const fields = fieldsAt(lines, below);
  const [first] = fields;
  if (first && !mayBeSender(first) && !fields.some(isSender)) return false;
  if (/^\S+ ?[:：].*<\S+@\S+>$/.test(lines[below] ?? '')) return true;
  return (
    first !== undefined &&
    (isSender(first) ||
      (fields.length >= 2 && (ADDRESS.test(first.value) || fields.some(({ value }) => isDated(value)))))
  );
}

/**
 * Whether the line is a banner such as "----- Original Message -----". Members' headings and programs' output look the
 * same, so dashes are not enough.
 */
function isBanner(lines: string[], start: number): boolean {
  const line = lines[start]!;
  const [, dashes, words = ''] = BANNER.exec(line) ?? [];
  if (/^-{3,} ?(forwarded|original)\b/i.test(line)) return true;
  if (!dashes || /^(BEGIN|END) [A-Z\d ]+$/.test(words)) return false;
  if (ADDRESS.test(line) || (isDated(line) && HAS_VERB.test(line)) || hasFieldsUnder(lines, start)) return true;
  const below = lines[nextFilled(lines, start + 1)] ?? '';
  return (
    /^-{4}/.test(dashes) &&
    (NAMES_MAIL.test(words) || /--\s?\p{L}[\p{L} ]*[:：]/u.test(line) || BRACKETED_ADDRESS.test(below))
  );
}

/** Lotus Notes gives the sender and the time without labels, and then the other fields. */
function isUnlabelledHeader(lines: string[], start: number): boolean {
  const line = lines[start]!;
  if (!/\d[/.]\d\d?[/.]\d{2,4} \d\d?:\d\d(:\d\d)?( [AP]M)?( [A-Z]{3,4})?$/.test(line)) return false;
  return [1, 2, 3, 4].some((below) => fieldsAt(lines, start + below).length >= 3);
}

/** Whether headers start at this line. No client marks where the mail under them ends. */
export function startsHeaders(lines: string[], start: number): boolean {
  return (
    (RULE.test(lines[start]!) && hasFieldsUnder(lines, start)) ||
    isBanner(lines, start) ||
    isHeaderBlock(lines, start) ||
    isUnlabelledHeader(lines, start)
  );
}

interface LineContext {
  /** A line that starts with ">" comes next. */
  aboveQuote: boolean;
  /** There is text above the line, with a blank line in between. */
  setOff: boolean;
}

function isAttribution(text: string, { aboveQuote, setOff }: LineContext): boolean {
  const [hasAddress, isBracketed, hasYear] = [ADDRESS.test(text), BRACKETED_ADDRESS.test(text), YEAR.test(text)];
  const startsDated = isDated(text) && /^\P{Nd}{0,24}\p{Nd}/u.test(text);
  const isHeading = HEADING_BEFORE_DATE.test(text);
  const leadsToQuote = aboveQuote && !isHeading;
  const [upToVerb = ''] = UP_TO_VERB.exec(text) ?? [];
  if (ADDRESS.test(upToVerb) || isDated(upToVerb) || OLD_GMAIL.test(text)) return true;
  if (!/([:：]\*?|>>>)$/.test(text))
    return isBracketed && hasYear && ((startsDated && HAS_VERB.test(text)) || (isDated(text) && leadsToQuote));
  if (FORWARD_INTRO.test(text) || (isBracketed && hasYear && (TIME.test(text) || !isHeading))) return true;
  if (HAS_VERB.test(text) && (hasYear || hasAddress)) return true;
  if ((aboveQuote && isBracketed) || (leadsToQuote && isDated(text))) return true;
  if (isDated(text) && (hasAddress || text.endsWith('>>>'))) return true;
  // This accepts "Bob wrote:", but not a whole sentence of the member's that ends in that way.
  return (
    (setOff && startsDated && !isHeading && /^\p{L}/u.test(text)) ||
    (WROTE.test(text) && !NOBODY_ELSE_WROTE.test(text) && /^[^.!?。，]{1,50}$/.test(text))
  );
}

/** How many lines the likes of "On Monday, Bob <…> wrote:" take up from here, or 0. */
export function attributionLength(lines: string[], start: number): number {
  const first = lines[start]!;
  const setOff = start > 0 && lines[start - 1] === '';
  for (let length = 1; length <= MAX_ATTRIBUTION_LINES && lines[start + length - 1]; length++) {
    const rest = lines.slice(start + 1, start + length).join(' ');
    // A wrapped attribution needs its first line. A line of the member's own, just above a whole one, adds nothing.
    const isNeeded = [YEAR, BRACKETED_ADDRESS].some((part) => part.test(first) && !part.test(rest));
    if (length > 1 && (!isNeeded || /^>(?! ?(wrote)?:)/.test(lines[start + length - 1]!))) break;
    const aboveQuote = lines[nextFilled(lines, start + length)]?.startsWith('>') ?? false;
    if (isAttribution(`${first} ${rest}`.trim(), { aboveQuote, setOff })) return length;
  }
  return 0;
}

/** A line such as "Please fix this. The customer wrote:" is the member's, and what follows it is not. */
export const introducesQuote = (line: string): boolean =>
  /[:：]$/.test(line) && WROTE.test(line.slice(-30)) && !NOBODY_ELSE_WROTE.test(line.slice(-40));
