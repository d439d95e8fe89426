import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { settingsJsonSchema } from '../../domain/settings/json-schema.js';
import { parseSettings } from '../../domain/settings/settings.js';

test('an empty document, or one of comments and empty keys, gives the defaults', () => {
  expect(parseSettings('')).toMatchObject({
    name: 'super-agent',
    people: [],
    limits: { workers: 20, jobTime: 7_200_000 },
  });
  expect(parseSettings('# nothing yet\npeople:\nlimits:\n  # workers: 3\n')).toEqual(parseSettings(''));
});

test('a number where a name is meant is a name', () => {
  expect(parseSettings('rules: [{ scope: 1234, admit: ignore }]').rules).toMatchObject([{ scope: '1234' }]);
});

test('line ends and copied spaces make no difference, and a prompt may hold anything', () => {
  const clean = 'people:\n  - name: Ada King\nprompts:\n  worker: |\n    ```\n    \u00A0a：b\n';
  expect(parseSettings(clean.replaceAll('\n', '\r').replace('Ada ', 'Ada\u00A0'))).toEqual(parseSettings(clean));
});

test.each([
  ['limits:\n  wrokers: 3', 'line 2: limits.wrokers'],
  ['people:\n  - name: Ada\n    role: boss', 'line 3: people.0.role is "boss"'],
  ['people: [{ name: Ada }, { name: ada }]', 'same name'],
  ['limits:\n  jobTime: 90', 'such as 30s'],
  ['limits:\n  jobTime: 3 fortnights', 'such as 30s'],
  ['name: a\nname: b', 'line 2'],
  ['limits:\n\tworkers: 3', 'line 2: Tabs'],
  ['timezone: Berlin', 'IANA time zone'],
  ['policies: [{ name: mine }]', 'needs a prompt'],
  ['mcp: [{ name: a, url: "https://a.example/${OPENAI_API_KEY}" }]', 'start with MCP_'],
  ['```yaml\nname: a\n```', 'line 1: remove the ```'],
  ['name: a\nlimits:\u00A0{ workers: 3 }', 'line 2: there is a no-break'],
  ['limits:\n\u00A0\u00A0workers: 3', 'line 2: there is a no-break'],
  ['name：a', 'line 1: there is a wide colon'],
  [
    'limits:\n  dailyTokens: 5,000,000',
    'line 2: limits.dailyTokens is "5,000,000": expected a number, in digits alone',
  ],
  ['web: off', `line 1: web is "off": this is turned on or off in each machine's policy`],
  ['web: false', 'write "web: off" in its policy.yaml'],
  ['previews: off', 'write "previews: off" in its policy.yaml'],
  ['watchdog: off', 'watchdog is "off": expected keys with values; there are every, patience'],
  ['just words', 'the document'],
  [`name: ${'x'.repeat(1_000_000)}`, 'at most 1000000'],
])('mistake %# is refused with its place', (yaml, message) => {
  expect(() => parseSettings(yaml)).toThrow(message);
});

describe('the JSON Schema', () => {
  const validate = new Ajv({ allowUnionTypes: true, formats: { uri: true } }).compile(settingsJsonSchema());
  const mistakesIn = (yaml: string) =>
    validate(parse(yaml)) ? [] : validate.errors!.map(({ instancePath }) => instancePath);

  // The docs also show a machine's policy, and other programs' files.
  const isSettings = (yaml: string) =>
    !/^(workspaces:|# policy\.yaml)/.test(yaml) &&
    Object.keys(parseSettings('')).some((key) => RegExp(`^${key}:`, 'm').test(yaml));
  const examples = [
    'README.md',
    ...readdirSync('docs')
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ]
    .flatMap((page) => [...readFileSync(page, 'utf8').matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => [page, yaml!]))
    .filter(([, yaml]) => isSettings(yaml!));

  test.each(examples)('passes example %#, in %s', (_page, yaml) => expect(mistakesIn(yaml)).toEqual([]));

  test.each([
    '',
    'people:\nlimits:\nprompts:\n  router:',
    'rules: [{ scope: 1234, admit: ignore }]',
    'repos: [acme/shop]\nbots: [ci]',
    'github: { poll: off }\nlimits: { jobTime: 2H }',
    'prompts: { worker: Be brief., channels: { slack: { replace: Hi } } }',
    'machines: { onDemand: [{ name: 7, start: x }] }',
  ])('passes %j, as the server does', (yaml) => {
    parseSettings(yaml);
    expect(mistakesIn(yaml)).toEqual([]);
  });

  test.each([
    ['limits: { wrokers: 3 }', '/limits'],
    ['limits: { workers: many }', '/limits/workers'],
    ['limits: { jobTime: 90 }', '/limits/jobTime'],
    ['people: [{ name: Ada, role: boss }]', '/people/0/role'],
    ['people: [{ role: owner }]', '/people/0'],
    ['rules: [{ scope: dev }]', '/rules/0'],
    ['github: { poll: never }', '/github/poll'],
    ['peeple: []', ''],
  ])('finds the mistake in %j, as the server does', (yaml, place) => {
    expect(() => parseSettings(yaml)).toThrow();
    expect(mistakesIn(yaml)).toContain(place);
  });
});
