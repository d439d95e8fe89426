/** Converts between Slack's mrkdwn and Markdown. */
import { lexer, type MarkedToken, type Token } from 'marked';

/** With these three escaped, no text can mention or link to anything. */
export const escape = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
const unescape = (text: string) => text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');

/** Slack has no longer fence, so backticks in the code are kept apart. */
const code = (text: string) => `\`\`\`\n${escape(text).replace(/`(?=``)/g, '`\u200B')}\n\`\`\``;
const indent = (text: string, first: string, rest: string) => first + text.trimEnd().replaceAll('\n', `\n${rest}`);

/** In `2*3*4` and `__init__`, the marks are part of the word. */
const isPartOfWord = ({ type, raw }: Token, before?: Token) =>
  (type === 'em' || type === 'strong') && (/^__\w+__$/.test(raw) || /[A-Za-z\d]$/.test(before?.raw ?? ''));

/** Renders tokens as mrkdwn. Each token keeps the line ends that followed it. */
function render(tokens: Token[] = []): string {
  const rendered = (tokens as MarkedToken[]).map((token, index) => {
    const text = isPartOfWord(token, tokens[index - 1]) ? escape(token.raw) : renderToken(token);
    return text.replace(/\n*$/, /\n*$/.exec(token.raw)![0]);
  });
  return rendered.join('');
}

function renderToken(token: MarkedToken): string {
  switch (token.type) {
    case 'space':
      return token.raw;
    case 'paragraph':
      return render(token.tokens);
    case 'text':
      return token.tokens ? render(token.tokens) : escape(token.text);
    case 'escape':
      return escape(token.text);
    case 'heading':
      return `*${render(token.tokens)}*`;
    case 'strong':
      return `*${render(token.tokens)}*`;
    case 'em':
      return `_${render(token.tokens)}_`;
    case 'del':
      return token.raw.startsWith('~~') ? `~${render(token.tokens)}~` : escape(token.raw);
    case 'code':
      return code(token.text);
    case 'table':
      return code(token.raw.trimEnd());
    case 'blockquote':
      return indent(render(token.tokens), '> ', '> ');
    case 'list':
      return token.items
        .map(({ tokens }, index) =>
          indent(
            tokens
              .map((each) => (each.type === 'list' || each.type === 'code' ? '\n' : '') + render([each]))
              .join('')
              .replace(/\n{2,}/g, '\n'),
            token.ordered ? `${Number(token.start) + index}. ` : '• ',
            '    ',
          ),
        )
        .join('\n');
    case 'link':
    case 'image': {
      if (!/^(https?:\/\/|mailto:)[^\s|]+$/i.test(token.href)) return escape(token.raw);
      return token.text && token.text !== token.href
        ? `<${escape(token.href)}|${escape(token.text)}>`
        : `<${escape(token.href)}>`;
    }
    default:
      return escape(token.raw);
  }
}

export const toMrkdwn = (markdown: string): string => render(lexer(markdown)).trim();

export const mentionsIn = (text: string): string[] => Array.from(text.matchAll(/<@(\w+)[|>]/g), ([, id = '']) => id);

export function fromMrkdwn(text: string, names: Map<string, string>): string {
  return text.replace(
    /<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>|[^<]+/g,
    (whole, sign?: string, target = '', label?: string) => {
      const shown = label && unescape(label);
      const to = unescape(target as string);
      if (sign === undefined) return unescape(whole);
      if (sign === '@') return `@${names.get(to) ?? shown ?? to}`;
      if (sign) return sign === '#' ? `#${shown || to}` : shown || `@${to}`;
      // Slack makes a link of whatever looks like a host, such as "setup.py".
      return !shown ? to : to.replace(/^(https?:\/\/|mailto:)/, '') === shown ? shown : `[${shown}](${to})`;
    },
  );
}
