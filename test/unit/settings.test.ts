import { expect, test } from '@jest/globals';
import { parseSettings } from '../../domain/settings.js';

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

test.each([
  ['limits:\n  wrokers: 3', 'line 2: limits.wrokers'],
  ['people:\n  - name: Ada\n    role: boss', 'line 3: people.0.role is "boss"'],
  ['people: [{ name: Ada }, { name: ada }]', 'same name'],
  ['limits:\n  jobTime: 90', 'such as 30s'],
  ['limits:\n  jobTime: 3 fortnights', 'such as 30s'],
  ['name: a\nname: b', 'line 2'],
  ['limits:\n\tworkers: 3', 'line 2: Tabs'],
  ['limits: { dailyCost: 20 }', "needs the models' prices"],
  ['timezone: Berlin', 'IANA time zone'],
  ['policies: [{ name: mine }]', 'needs a prompt'],
  ['mcp: [{ name: a, url: "https://a.example/${OPENAI_API_KEY}" }]', 'start with MCP_'],
  ['just words', 'the document'],
  [`name: ${'x'.repeat(300_000)}`, 'at most 256000'],
])('mistake %# is refused with its place', (yaml, message) => {
  expect(() => parseSettings(yaml)).toThrow(message);
});
