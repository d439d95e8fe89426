/** Turns a mail's HTML into text that shows its quotes as plain mail does, so that one set of rules reads both. */
import { compile, type FormatCallback } from 'html-to-text';
import { head } from '../../domain/text.js';

const MAX_HTML_CHARS = 1_000_000;
/**
 * The parser's time grows with the square of the tags left open. A table with this many tags already fills a whole
 * message.
 */
const MAX_TAGS = 50_000;
/** Each level of a list indents every line in it again. */
const MAX_LINES = 50_000;
const CUT = '[The rest of this mail is too long to read.]';
/** Anyone can send a mail, and the patterns below are slow on a long attribute. */
const MAX_ATTRIBUTE_CHARS = 500;

/** The ids and classes that clients give to the start of an earlier mail. Outlook puts "x_" before those it passes on. */
const EARLIER_MAIL = new RegExp(
  `(^|\\s)(x_)*(${[
    'divRplyFwdMsg|OutlookMessageHeader|stopSpelling|OLK_SRC_BODY_SECTION|mail-editor-reference-message-container',
    'moz-forward-container', // Thunderbird
    '\\w*yahoo_quoted\\w*',
    'isForwardContent|ntes-mailmaster-quote', // 163
    'history-quote-wrapper', // Feishu
    'zmail_extra|origbody|reply139content|oriMsgHtmlSeperator', // Zoho, Sina, 139, Sohu
  ].join('|')})(\\s|$)`,
  'i',
);
const BANNER = '----- Earlier mail -----';

/** Outlook, Foxmail and QQ draw the line above an earlier mail's headers as a border. */
const LINE_ABOVE = /border-top:[^;]*solid|border-style:\s*solid none none/i;
const LINE_BESIDE = /border-left:[^;]*solid/i;
/** Gmail's and Apple Mail's "indent" button makes a blockquote too. */
const ONLY_INDENTED = /margin:\s*0(px)? 0(px)? 0(px)? 40px;\s*border:\s*none/i;

type Element = Parameters<FormatCallback>[0];

function attribute({ attribs }: Element, name: string): string {
  return head((attribs as Record<string, string | undefined> | undefined)?.[name] ?? '', MAX_ATTRIBUTE_CHARS);
}

function startsEarlierMail(element: Element): boolean {
  const names = `${attribute(element, 'id')} ${attribute(element, 'class')}`;
  // In a reply, Gmail's wrapper holds blockquotes, and the sender may have written between them.
  const isGmailForward =
    element.name === 'div' &&
    /\bgmail_quote\b/.test(names) &&
    !element.children.some(({ name }) => name === 'blockquote');
  return isGmailForward || EARLIER_MAIL.test(names);
}

/**
 * Marks text as quoted with a single ">" at any depth, because a mark for each level would let a small mail grow a
 * hundredfold.
 */
const quote = (text: string) => text.replace(/^\n+|(?<!\n)\n+$/g, '').replace(/^(?!> )/gm, '> ');

const container: FormatCallback = (element, walk, builder) => {
  const style = attribute(element, 'style');
  const isQuote =
    element.name === 'blockquote' ? !ONLY_INDENTED.test(style) : element.name === 'div' && LINE_BESIDE.test(style);
  const isRule = element.name === 'hr' || (element.name === 'div' && LINE_ABOVE.test(style));
  const above = startsEarlierMail(element) ? BANNER : isRule ? '-'.repeat(40) : '';
  const breaks = isQuote ? 2 : 1;
  builder.openBlock({ leadingLineBreaks: breaks });
  if (above) {
    builder.addInline(above);
    builder.addLineBreak();
  }
  walk(element.children, builder);
  builder.closeBlock({ trailingLineBreaks: breaks, blockTransform: isQuote ? quote : undefined });
};

/** A row of data is one line. A row that lays out a page has whole paragraphs in its cells, which keep their lines. */
function joinCells(cells: string[]): string {
  const filled = cells.filter(Boolean);
  return filled.length < 2 || filled.some((cell) => /\n|^> /.test(cell)) ? filled.join('\n') : cells.join(' | ');
}

const row: FormatCallback = (element, walk, builder) => {
  const cells: string[] = [];
  builder.openBlock({ leadingLineBreaks: 1 });
  for (const cell of element.children.filter(({ type, data }) => type === 'tag' || (type === 'text' && data?.trim()))) {
    builder.openBlock();
    walk([cell], builder);
    builder.closeBlock({ blockTransform: (text) => (cells.push(text.trim()), '') });
  }
  builder.closeBlock({ trailingLineBreaks: 1, blockTransform: () => joinCells(cells) });
};

const convert = compile({
  wordwrap: false,
  limits: { maxDepth: 100 },
  // By default only <body> is read, and the only one may be that of a quoted mail.
  baseElements: { selectors: [] },
  formatters: { container, row },
  selectors: [
    ...['div', 'blockquote', 'hr'].map((selector) => ({ selector, format: 'container' })),
    ...['img', 'title'].map((selector) => ({ selector, format: 'skip' })),
    ...['td', 'th', 'caption', 'dt', 'dd'].map((selector) => ({ selector, format: 'container' })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
    // Outlook puts each cell's text in a paragraph, whose margins would come between the rows.
    ...['td > p', 'th > p'].map((selector) => ({ selector, format: 'container' })),
    { selector: 'tr', format: 'row' },
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
  ],
});

const upTo = (text: string, mark: string, count: number) => text.split(mark, count + 1).join(mark);

export function htmlToText(html: string): string {
  // A pasted screenshot would use up the limit, and cost the words below it.
  const whole = html.replace(/data:image\/[\w+.-]{1,20};base64,[\w+/=\r\n]*/g, '');
  const read = upTo(upTo(head(whole, MAX_HTML_CHARS), '<', MAX_TAGS), '\n', MAX_LINES);
  const text = convert(read).trim();
  return read.length < whole.length ? `${text}\n${CUT}` : text;
}
