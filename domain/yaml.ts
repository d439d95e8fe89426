import { isNode, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { messageOf, Refusal } from './errors.js';
import { oneLine } from './text.js';

const MAX_CHARS = 256_000;

/** Throws a Refusal that names the line of each mistake. */
export function parseYaml<T>(schema: z.ZodType<T>, yaml: string): T {
  if (yaml.length > MAX_CHARS) throw new Refusal(`The document may be at most ${MAX_CHARS} characters long.`);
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
  const parsed = schema.safeParse(value, { reportInput: true });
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
