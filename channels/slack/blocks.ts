/** The words in a message's blocks and attachments, as mrkdwn. Slack adds kinds of block often, so an unknown one is read too. */
import { escape } from './text.js';

type Node = Record<string, unknown>;

const MAX_DEPTH = 20;
/** The fields that hold words or further blocks, in the order in which Slack shows them. */
const SHOWN = [
  ...[
    'pretext',
    'author_name',
    'title',
    'rich_text_title',
    'subtitle',
    'label',
    'text',
    'body',
    'description',
    'details',
    'output',
    'subtext',
  ],
  ...[
    'fields',
    'elements',
    'blocks',
    'child_blocks',
    'tasks',
    'rows',
    'cells',
    'accessory',
    'actions',
    'alt_text',
    'caption',
  ],
  ...['message_blocks', 'message', 'attachments', 'files', 'footer'],
];
/** What Slack, or an app, puts in `text` and `fallback` when the words are elsewhere. */
const PLACEHOLDER = /^\[?(no preview available|this content can.t be displayed\.?)\]?$/i;

const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null;
const stringOf = (value: unknown) => (typeof value === 'string' || typeof value === 'number' ? String(value) : '');
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const link = (url: string, label: string) =>
  url ? `<${escape(url)}${label && `|${label.replace(/[<>]/g, '')}`}>` : label;
const lettersOf = (text: string) => text.replace(/[^\p{L}\p{N}]/gu, '');

/** A notification's text mostly repeats the blocks, but may be all that there is. */
export function withSummary(summary: string, words: string): string {
  if (!words) return summary;
  return PLACEHOLDER.test(summary.trim()) || lettersOf(words).includes(lettersOf(summary))
    ? words
    : `${summary}\n${words}`;
}

function renderInline(node: Node): string | undefined {
  const field = (name: string) => stringOf(node[name]);
  switch (node.type) {
    case 'text':
      return isNode(node.style) && node.style.code ? `\`${escape(field('text'))}\`` : escape(field('text'));
    case 'markdown':
    case 'raw_text':
      return escape(field('text'));
    case 'raw_number':
      return field('text') || field('value');
    case 'link':
      return link(field('url'), escape(field('text')));
    case 'user':
      return `<@${field('user_id')}>`;
    case 'channel':
      return `<#${field('channel_id')}>`;
    case 'usergroup':
      return `@${field('usergroup_id')}`;
    case 'broadcast':
      return `@${field('range')}`;
    case 'emoji':
      return `:${field('name')}:`;
    case 'date':
      return field('fallback') || (new Date(Number(node.timestamp) * 1000).toJSON() ?? '');
    default:
      return undefined;
  }
}

function renderNode(node: Node, inner: (value: unknown) => string): string {
  const children = () => listOf(node.elements).map(inner);
  switch (node.type) {
    case 'rich_text_section':
      return children().join('');
    case 'rich_text_preformatted':
      return `\`\`\`\n${children().join('')}\n\`\`\``;
    case 'rich_text_quote':
      return children().join('').replace(/^/gm, '&gt; ');
    case 'rich_text_list':
      return children()
        .map((item, index) => `${node.style === 'ordered' ? `${Number(node.offset ?? 0) + index + 1}.` : '-'} ${item}`)
        .join('\n');
    case 'context':
      return children().filter(Boolean).join(' ');
    case 'button':
      // A button without a link holds no information, and is left out.
      return node.url ? link(stringOf(node.url), inner(node.text)) : '';
  }
  // An attachment's field.
  if (node.type === undefined && 'value' in node) return [node.title, node.value].map(inner).filter(Boolean).join(': ');

  const parts = SHOWN.flatMap((name) => {
    if (name === 'title') return link(stringOf(node.title_link ?? node.title_url), inner(node.title));
    if (name === 'rows')
      return listOf(node.rows).map((row) => (Array.isArray(row) ? row.map(inner).join(' | ') : inner(row)));
    if (name === 'files')
      return listOf(node.files).map((file) => `[A file, not read: ${escape(stringOf(isNode(file) && file.name))}]`);
    // A shared message has its words twice, as text and as blocks.
    if (name === 'message_blocks' && node.text) return [];
    return inner(node[name]);
  });
  const fallback = inner(node.fallback);
  return parts.filter(Boolean).join('\n') || (PLACEHOLDER.test(fallback) ? '' : fallback);
}

export function wordsIn(value: unknown, depth = 0): string {
  if (depth > MAX_DEPTH) return '';
  const inner = (each: unknown) => wordsIn(each, depth + 1);
  if (Array.isArray(value)) return value.map(inner).filter(Boolean).join('\n');
  return isNode(value) ? (renderInline(value) ?? renderNode(value, inner)) : stringOf(value);
}
