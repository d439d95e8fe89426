import { expect, test } from '@jest/globals';
import { formatEnvFile, overSaved, parseEnvFile } from '../../runtime/env-file.js';

test.each([
  ['OPENAI_API_KEY sk-secret', 'write it as OPENAI_API_KEY=value'],
  ['set OPENAI_API_KEY=sk-secret', 'write it as OPENAI_API_KEY=value'],
  ['$env:OPENAI_API_KEY="sk-secret"', 'write it as OPENAI_API_KEY=value'],
  ['MAILBOX_ADA=“secret”', 'MAILBOX_ADA is in typographic quotes; use plain ones'],
  ['MAILBOX_ADA=secret#1', "MAILBOX_ADA would end at its #; put the value in 'quotes'"],
])('%s is refused by its line, without its value', (line, cause) => {
  expect(() => parseEnvFile(`# mine\r\n${line}`, '.env')).toThrow(new Error(`.env, line 2: ${cause}.`));
});

test("comments, blanks and other programs' lines pass", () => {
  const text = "source other.sh\nCOLOUR=#fff\nSUPER_AGENT_MODEL= # none\nMCP_A=a b # note\nexport MCP_B='#1'";
  expect(parseEnvFile(text, '.env')).toEqual({ MCP_A: 'a b', MCP_B: '#1' });
});

test('whatever is saved is read back the same', () => {
  const variables = { MAILBOX_A: 'p#ss $HOME \\n', MAILBOX_B: `it's "so"`, MAILBOX_C: "`'" };
  expect(parseEnvFile(formatEnvFile(variables), 'keys.env')).toEqual(variables);
});

test('a key goes only to the address that it was given with', () => {
  const saved = { SUPER_AGENT_MODEL: 'm', OPENAI_BASE_URL: 'https://saved.example', OPENAI_API_KEY: 'saved' };
  expect(overSaved({ OPENAI_API_KEY: 'own' }, saved)).toEqual(saved);
  expect(overSaved({ SUPER_AGENT_MODEL: 'n' }, saved)).toEqual({ ...saved, SUPER_AGENT_MODEL: 'n' });
  for (const own of [{ OPENAI_API_KEY: 'own' }, { OPENAI_BASE_URL: 'https://own.example' }] as Record<string, string>[])
    expect(overSaved({ SUPER_AGENT_MODEL: 'n', ...own }, saved)).toEqual({ SUPER_AGENT_MODEL: 'n', ...own });
});
