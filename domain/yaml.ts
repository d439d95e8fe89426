import { isNode, LineCounter, parseDocument, visit } from 'yaml';
import { z } from 'zod';
import { messageOf, Refusal } from './errors.js';
import { oneLine } from './text.js';

const MAX_CHARS = 256_000;

/** In the words of someone who writes YAML. */
const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    return `there is no such key; there are ${Object.keys(issue.inst.shape).join(', ')}`;
  }
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.expected === 'array') return 'expected a list, written as [one, two]';
  return issue.expected === 'boolean' ? 'expected true or false' : undefined;
};

/** Throws a Refusal that names the line of each mistake. */
export function parseYaml<T>(schema: z.ZodType<T>, yaml: string): T {
  if (yaml.length > MAX_CHARS) throw new Refusal(`The document may be at most ${MAX_CHARS} characters long.`);
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { lineCounter, prettyErrors: false });
  const lineAt = (offset: number) => `line ${lineCounter.linePos(offset).line}`;

  const [syntaxError] = document.errors;
  if (syntaxError) throw new Refusal(`${lineAt(syntaxError.pos[0])}: ${syntaxError.message}`);

  visit(document, {
    Alias(_key, alias) {
      if (alias.resolve(document)) return;
      throw new Refusal(`${lineAt(alias.range?.[0] ?? 0)}: put what starts with * in quotes, as in '*.example.com'`);
    },
  });

  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    throw new Refusal(messageOf(error));
  }
  const parsed = schema.safeParse(value, { reportInput: true, error: explain });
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
