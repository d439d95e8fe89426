import { isNode, LineCounter, parseDocument } from 'yaml';
import { messageOf, Refusal } from './errors.js';
import { type Settings, settingsSchema } from './settings.js';
import { oneLine } from './text.js';

const MAX_SETTINGS_CHARS = 256_000;

/** Throws a Refusal that names the line of each mistake. */
export function parseSettings(yaml: string): Settings {
  if (yaml.length > MAX_SETTINGS_CHARS)
    throw new Refusal(`Settings may be at most ${MAX_SETTINGS_CHARS} characters long.`);
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false });
  const lineAt = (offset: number) => `line ${lineCounter.linePos(offset).line}`;

  const [syntaxError] = document.errors;
  if (syntaxError) throw new Refusal(`${lineAt(syntaxError.pos[0])}: ${syntaxError.message}`);

  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw new Refusal(messageOf(error));
  }
  const parsed = settingsSchema.safeParse(value, { reportInput: true });
  if (parsed.success) return parsed.data;

  const offsetOf = (path: PropertyKey[]): number => {
    const node: unknown = document.getIn(path, true);
    if (isNode(node) && node.range) return node.range[0];
    return path.length > 0 ? offsetOf(path.slice(0, -1)) : 0;
  };
  const mistakes = parsed.error.issues.slice(0, 10).map((issue) => {
    const path = issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
    const found = ['string', 'number'].includes(typeof issue.input) ? ` is "${oneLine(String(issue.input), 60)}"` : '';
    return `${lineAt(offsetOf(path))}: ${path.join('.') || 'the document'}${found}: ${issue.message}`;
  });
  throw new Refusal(mistakes.join('\n'));
}
