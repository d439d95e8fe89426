/**
 * The words on a card. Feishu delivers one in a short form, with a title and rows of elements, or as its author wrote
 * it, in either version of the format. All three keep their words under the same few names.
 */
import { parseJson } from '../../domain/errors.js';

type Node = Record<string, unknown>;

const MAX_DEPTH = 30;
const SHOWN = [
  'header',
  'title',
  'subtitle',
  'body',
  'text',
  'content',
  'fields',
  'elements',
  'columns',
  'actions',
  'extra',
];

const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
/** A card may have its elements once for each language. */
const firstOf = (translations: unknown) => (isNode(translations) ? Object.values(translations)[0] : undefined);

function renderNode(node: Node, inner: (value: unknown) => string): string {
  if (node.tag === 'at') return node.user_name ? `@${inner(node.user_name)}` : inner(node.user_id);
  if (node.tag === 'table') {
    const columns = listOf(node.columns).filter(isNode);
    const rows = listOf(node.rows)
      .filter(isNode)
      .map((row) => columns.map(({ name }) => row[String(name)]));
    const heading = columns.map(({ name, display_name: shown }) => shown ?? name);
    return [heading, ...rows].map((cells) => cells.map(inner).join(' | ')).join('\n');
  }
  const words =
    inner([...SHOWN.map((name) => inner(node[name])), inner(firstOf(node.i18n_elements))]) || inner(firstOf(node.i18n));
  const url = node.href ?? node.url;
  if (typeof url === 'string' && url) return `[${words}](${url})`;
  // A button without a link holds no information, and is left out.
  return node.tag === 'button' ? '' : words;
}

function render(value: unknown, depth: number, separator = '\n'): string {
  if (depth > MAX_DEPTH) return '';
  // A list in a list is one row of the short form.
  if (Array.isArray(value))
    return value
      .map((each) => render(each, depth + 1, ' '))
      .filter(Boolean)
      .join(separator);
  if (isNode(value)) return renderNode(value, (each) => render(each, depth + 1));
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}

/** For a card of the second version, the short form only asks for a newer client, and `user_dsl` has the card. */
export function wordsInCard(card: unknown): string {
  const whole = isNode(card) && typeof card.user_dsl === 'string' ? parseJson(card.user_dsl) : undefined;
  return render(whole, 0) || render(card, 0);
}
