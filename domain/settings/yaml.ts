/** Checks YAML against a schema, and explains its mistakes. */
import { isNode } from 'yaml';
import { z } from 'zod';
import { Refusal } from '../errors.js';
import { oneLine } from '../text.js';
import { openYaml, valueOf, type YamlDocument, YamlMistake, type YamlOptions } from './yaml-document.js';

const EITHER = new Intl.ListFormat('en-GB', { type: 'disjunction' });

const keysOf = ({ shape }: z.ZodObject) => Object.keys(shape).join(', ');

/** Puts zod's messages in the words of someone who writes YAML. */
const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    return `there is no such key; there are ${keysOf(issue.inst)}`;
  }
  if (issue.code === 'invalid_value') return `expected ${EITHER.format(issue.values.map(String))}`;
  if (issue.code !== 'invalid_type') return undefined;
  if (issue.inst instanceof z.ZodObject) return `expected keys with values; there are ${keysOf(issue.inst)}`;
  if (issue.expected === 'array') return 'expected a list, written as [one, two]';
  if (issue.expected === 'number' && typeof issue.input === 'string')
    return 'expected a number, in digits alone and without quotes';
  return issue.expected === 'boolean' ? 'expected true or false' : undefined;
};

/** Characters left over from copying out of a page or a chat. YAML would report the wrong mistake or line for them. */
const LEFTOVERS: [RegExp, string][] = [
  [/^```/, 'remove the ``` lines; they are not part of the YAML'],
  [/^ *(- +)?([\w-]+:|-)?[\u00A0\u3000]/, 'there is a no-break or wide space, as copying leaves; type a plain one'],
  [/^ *(- +)?[\w-]+：/, 'there is a wide colon; type a plain one, and a space'],
];

function refuseLeftovers(yaml: string): void {
  for (const [index, line] of yaml.split(/\r\n?|\n/).entries()) {
    const [, remedy] = LEFTOVERS.find(([pattern]) => pattern.test(line)) ?? [];
    if (remedy) throw new Refusal(`line ${index + 1}: ${remedy}`);
  }
}

/** Leftovers are looked for only once something is wrong, since a prompt may hold any of them. */
function open(yaml: string, options?: YamlOptions): YamlDocument {
  try {
    return openYaml(yaml, options);
  } catch (error) {
    if (error instanceof YamlMistake) refuseLeftovers(yaml);
    throw error;
  }
}

/** Throws a Refusal that names the line of each mistake. The options are those of `openYaml`. */
export function parseYaml<T>(schema: z.ZodType<T>, yaml: string, options?: YamlOptions): T {
  const { document, lineAt } = open(yaml, options);
  const value = valueOf(document);
  const parsed = schema.safeParse(value, { reportInput: true, error: explain });
  if (parsed.success) return parsed.data;
  if (parsed.error.issues.some(({ path }) => path.length === 0)) refuseLeftovers(yaml);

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
