import { expect, test } from '@jest/globals';
import { targetOf } from '../../activities/model/prompt.js';
import { endpointsOf } from '../../runtime/endpoints.js';
import { formatEnvFile, overSaved, type Variables } from '../../runtime/env-file.js';
import { parseEnvironment } from '../../runtime/environment.js';
import { scratch } from '../support/files.js';

const [ANTHROPIC, OPENAI, OTHER] = [
  'https://api.anthropic.com',
  'https://api.openai.com/v1',
  'https://other.example/v1',
];
const RESELLER = 'https://other.example/anthropic';
const KEYS = { ANTHROPIC_API_KEY: 'anthropic', OPENAI_API_KEY: 'openai' };
const CLAUDE = { ...KEYS, SUPER_AGENT_MODEL: 'claude-opus-5-5' };
const KEYLESS = { ANTHROPIC_API_KEY: 'anthropic', SUPER_AGENT_MODEL: 'm', OPENAI_BASE_URL: OTHER };

function workerOf(given: Variables, saved: Variables = {}) {
  const home = scratch({ 'keys.env': formatEnvFile(saved) });
  return endpointsOf(parseEnvironment(overSaved({ SUPER_AGENT_HOME: home, ...given }, saved))).worker;
}

test.each([
  [CLAUDE, undefined, [ANTHROPIC, 'anthropic', 'messages']],
  [{ SUPER_AGENT_MODEL: 'claude-opus-5-5', OPENAI_API_KEY: 'openai' }, undefined, [ANTHROPIC, undefined, 'messages']],
  [{ ...CLAUDE, ANTHROPIC_BASE_URL: OTHER }, undefined, [OTHER, 'anthropic', 'messages']],
  [{ ...CLAUDE, OPENAI_BASE_URL: OTHER }, undefined, [OTHER, 'openai', 'chat']],
  [{ ...CLAUDE, OPENAI_BASE_URL: OTHER }, 'messages', [OTHER, 'openai', 'messages']],
  [{ ...CLAUDE, SUPER_AGENT_WORKER_MODEL: 'gpt-4.1' }, undefined, [OPENAI, 'openai', 'chat']],
  [
    { ...CLAUDE, OPENAI_BASE_URL: OTHER, SUPER_AGENT_WORKER_BASE_URL: ANTHROPIC },
    undefined,
    [ANTHROPIC, 'anthropic', 'messages'],
  ],
  [
    { ...CLAUDE, OPENAI_BASE_URL: `${ANTHROPIC}/v1`, OPENAI_API_KEY: 'sk-ant-own' },
    'chat',
    [`${ANTHROPIC}/v1`, 'sk-ant-own', 'chat'],
  ],
  [{ ...KEYS, SUPER_AGENT_MODEL: 'm' }, 'messages', [ANTHROPIC, 'anthropic', 'messages']],
  [KEYLESS, undefined, [OTHER, undefined, 'chat']],
  [KEYLESS, 'messages', [OTHER, 'anthropic', 'messages']],
  [{ ...KEYLESS, ANTHROPIC_BASE_URL: 'https://third.example' }, 'messages', [OTHER, undefined, 'messages']],
  [{ ...KEYLESS, OPENAI_BASE_URL: RESELLER }, undefined, [RESELLER, undefined, 'messages']],
  [
    { ...KEYLESS, OPENAI_BASE_URL: RESELLER, ANTHROPIC_BASE_URL: RESELLER },
    undefined,
    [RESELLER, 'anthropic', 'messages'],
  ],
  [{ ...CLAUDE, SUPER_AGENT_WORKER_BASE_URL: OTHER }, 'messages', [OTHER, undefined, 'messages']],
] as const)('%j with the api %s calls %j', (given, api, expected) => {
  const { endpoint, dialect } = targetOf(workerOf(given), { name: 'm', api });
  expect([endpoint.baseUrl, endpoint.apiKey, dialect.api]).toEqual(expected);
});

test("a saved provider is known as such, keeps its key beside the shell's, and yields to a choice of Claude", () => {
  const saved = { SUPER_AGENT_MODEL: 'claude-sonnet-5-5', OPENAI_BASE_URL: ANTHROPIC, OPENAI_API_KEY: 'saved' };
  expect(workerOf(KEYS, saved)).toMatchObject({ apiKey: 'saved', source: 'saved' });
  expect(workerOf({ ANTHROPIC_API_KEY: 'own', SUPER_AGENT_MODEL: 'claude-opus-5-5' }, saved)).toMatchObject({
    apiKey: 'own',
    source: undefined,
    variables: { apiKey: 'ANTHROPIC_API_KEY' },
  });
});

test('a saved gateway to Claude stays when another Claude is named, whatever key the shell holds', () => {
  const saved = { SUPER_AGENT_MODEL: 'claude-sonnet-5-5', OPENAI_BASE_URL: OTHER, OPENAI_API_KEY: 'saved' };
  const given = { ANTHROPIC_API_KEY: 'own', SUPER_AGENT_MODEL: 'claude-opus-5-5' };
  expect(workerOf(given, saved)).toMatchObject({ baseUrl: OTHER, apiKey: 'saved', model: 'claude-opus-5-5' });
});

test("Anthropic's variables, which other programs read too, are checked only where they may be used", () => {
  const faulty = { ANTHROPIC_API_KEY: '<your key here>', ANTHROPIC_BASE_URL: 'localhost:4000' };
  expect(workerOf({ ...faulty, SUPER_AGENT_MODEL: 'gpt-4.1', OPENAI_API_KEY: 'openai' }).apiKey).toBe('openai');
  expect(workerOf({ ...CLAUDE, ...faulty, OPENAI_BASE_URL: OTHER }).apiKey).toBe('openai');
  expect(() => workerOf({ ...CLAUDE, ...faulty })).toThrow('ANTHROPIC_API_KEY');
  // The key was given for the faulty address, and for no other.
  const keyless = workerOf({ ...KEYLESS, ANTHROPIC_BASE_URL: 'localhost:4000' });
  expect(targetOf(keyless, { name: 'm', api: 'messages' }).endpoint.apiKey).toBeUndefined();
});
