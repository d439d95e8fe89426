import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { policySchema } from '../../daemon/policy/schema.js';
import { parseSettings } from '../../domain/settings/settings.js';
import { parseStoredSettings, storedValues } from '../../domain/settings/stored.js';
import { parseYaml } from '../../domain/settings/yaml.js';
import { readYaml, whyTooLarge } from '../../domain/settings/yaml-document.js';

const times = (length: number, item: (index: number) => string) => Array.from({ length }, (_, index) => item(index));
const withExtra = (extra: string) => `models:\n  profiles:\n    - name: m\n      extra: ${extra}\n`;
const nested = (depth: number, inner = '') => '['.repeat(depth) + inner + ']'.repeat(depth);

/** Each level repeats the one before it ten times. */
const levels = (count: number, first: string) =>
  `{ l0: &l0 ${first}, ${times(count, (n) => `l${n + 1}: &l${n + 1} [${times(10, () => `*l${n}`).join(', ')}]`).join(', ')} }`;

const CIRCULAR = 'is inside the value that it stands for';
const TOO_DEEP = 'nested at most 50 deep';
const TOO_MUCH = 'aliases may stand for at most 1000000 characters';

test.each([
  ['20,000 aliases', `{ a: &a 1, b: [${times(20_000, () => '*a').join()}] }`, 'at most 1000 aliases'],
  ['a map that holds itself', '&x { self: *x }', `*x ${CIRCULAR}`],
  ['a list that holds itself, further down', '{ a: &x [{ b: [*x] }] }', CIRCULAR],
  ['an anchor whose name is used again', '{ a: &x 1, b: &x [*x] }', CIRCULAR],
  ['a merge of itself', '&x { !!merge <<: *x }', CIRCULAR],
  ['aliases of aliases', levels(12, 'x'), TOO_MUCH],
  ['aliases of empty lists', levels(12, '[]'), TOO_MUCH],
  ['a long text many times', `{ a: &a ${'x'.repeat(50_000)}, b: [${times(50, () => '*a').join()}] }`, TOO_MUCH],
  ['deep nesting', `{ a: ${nested(60)} }`, TOO_DEEP],
  ['nesting that outruns the stack', `{ a: ${nested(10_000)} }`, TOO_DEEP],
  ['nesting by aliases', `{ a: &a ${nested(30)}, b: ${nested(30, '*a')} }`, TOO_DEEP],
  ['a key twice among many', `{ ${times(20_000, (n) => `k${n}`).join()}, k7 }`, 'the key "k7" is there twice'],
  ["a template's braces", '{{ temperature }}', 'a key must be text'],
  ['an alias without an anchor', '{ a: *b }', 'put what starts with * in quotes'],
])('%s: refused, with the line', (_name, extra, message) => {
  expect(() => parseSettings(withExtra(extra))).toThrow(/^line 4: /);
  expect(() => parseSettings(withExtra(extra))).toThrow(message);
});

test('deep nesting by indentation is refused too', () => {
  expect(() => readYaml(`${'- '.repeat(20_000)}a\n- b`)).toThrow(TOO_DEEP);
});

test("a machine's policy has the same limits", () => {
  expect(() => parseYaml(policySchema, 'hosts: &x [*x]')).toThrow(`line 1: *x ${CIRCULAR}`);
});

test('aliases as people use them work', () => {
  const rules = times(300, (n) => `  - { scope: s${n}, admit: *usual }`).join('\n');
  const settings = parseSettings(
    `rules:\n  - { admit: &usual candidate }\n${rules}\n${withExtra('{ a: &a [1], b: *a }')}`,
  );
  expect(settings.rules.filter(({ admit }) => admit === 'candidate')).toHaveLength(301);
  expect(settings.models.profiles[0]!.extra).toEqual({ a: [1], b: [1] });
});

test('within the limits, a document means what the library says', () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
    // The library writes the second occurrence as an alias.
    const yaml = stringify({ value, again: [value] });
    expect(readYaml(yaml)).toEqual(parse(yaml));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a value for an edit is measured without running out of stack', () => {
  expect(whyTooLarge(JSON.parse(nested(100_000)))).toContain(TOO_DEEP);
  expect(whyTooLarge([Object.fromEntries(times(2001, String).map((key) => [key, 1]))])).toContain('2000 keys');
  expect(whyTooLarge({ people: times(2000, String) })).toBeUndefined();
});

describe('settings that were stored without these limits', () => {
  const extraOf = (yaml: string) => parseStoredSettings(yaml).models.profiles[0]!.extra;

  test.each([
    ['&x { temperature: 1, self: *x }', { temperature: 1 }],
    ['{ stop: &x [a, *x, b], again: *x }', { stop: ['a', 'b'], again: ['a', 'b'] }],
  ])('open without the circle in %s', (extra, meant) => {
    expect(extraOf(withExtra(extra))).toEqual(meant);
    expect(storedValues(withExtra(extra))).toEqual({ models: { profiles: [{ name: 'm', extra: meant }] } });
  });

  test('open where the alias is the whole of extra', () => {
    expect(extraOf('models: { profiles: [&p { name: m, extra: *p }] }')).toBeUndefined();
  });

  test.each([
    ['deep nesting', `{ a: ${nested(200)} }`],
    ['many aliases', `{ ${times(1200, (n) => `a${n}: &a${n} 1, b${n}: *a${n}`).join(', ')} }`],
    ['a long text many times', `{ a: &a ${'x'.repeat(50_000)}, b: [${times(50, () => '*a').join()}] }`],
  ])('open whole with %s', (_name, extra) => {
    expect(extraOf(withExtra(extra))).toEqual(parse(extra));
  });

  test('open at a size that can be sent, if their aliases multiply without end', () => {
    expect(JSON.stringify(extraOf(withExtra(levels(12, '[]')))).length).toBeLessThan(30_000_000);
  });
});
