import { homedir } from 'node:os';
import { expect, test } from '@jest/globals';
import { scratchVariables } from '../../cli/doctor/live/instance.js';
import { reportRedactor } from '../../cli/doctor/live/redact.js';
import type { Run } from '../../cli/doctor/live/ticket.js';
import { judge } from '../../cli/doctor/live/verdicts.js';
import { settingsSchema } from '../../domain/settings/settings.js';
import type { Entry } from '../../domain/models/transcript.js';
import { parseEnvironment } from '../../runtime/environment.js';

const calls = (...made: [id: string, name: string, args: object][]): Entry => ({
  role: 'assistant',
  model: 'm',
  content: '',
  toolCalls: made.map(([id, name, args]) => ({ id, name, arguments: JSON.stringify(args) })),
});
const result = (toolCall: string, content: string): Entry => ({ role: 'tool', toolCall, content });

/** A run in which all goes well, but for the given changes. */
function runWith({
  text = '111111 222222 333333',
  line = 'In the text: CODES.',
  answer = '111111 222222 333333 Red, blue, green and yellow',
  refusedImages = false,
  output = 'sandbox=closed\n',
  cached = 600,
  ...rest
}: Record<string, unknown>): Run {
  const transcript = [
    calls(['a', 'read', { path: 'long.txt' }], ['b', 'read', { path: 'answers.txt', offset: 2, limit: 1 }]),
    result('a', String(text)),
    result('b', String(line)),
    { role: 'user', cards: [{ kind: 'images', images: ['img_1'] }] },
    { ...calls(['c', 'edit', { answer }], ['d', 'bash', {}]), refusedImages },
    result('c', 'Edited.'),
    result('d', String(output)),
    calls(['e', 'report', {}]),
  ];
  return {
    task: { codes: ['111111', '222222', '333333'], colours: ['red', 'blue', 'green', 'yellow'] },
    machine: { sandbox: 'on' },
    ticket: { status: 'done', folder: '/clone', usage: { calls: 3, input: 1000, cached } },
    routing: 'replied',
    said: ['Hello'],
    changed: ['answers.txt'],
    transcript,
    ...rest,
  } as Run;
}

const notOk = (run: Run) =>
  judge(run, true).flatMap(({ check, outcome, detail }) => (outcome === 'ok' ? [] : `${check}: ${outcome}. ${detail}`));

test.each<[Record<string, unknown>, ...string[]]>([
  [{}],
  [{ answer: '333333 red blue green yellow' }, 'Long prompt: failed.* start, middle of'],
  [{ text: '111111 … 333333' }, 'Long prompt: warning'],
  [{ answer: '111111 222222 333333 red green blue yellow' }, 'Image: warning.* did not name'],
  [{ refusedImages: true }, 'Image: warning.* refused'],
  [{ cached: 0 }, 'Cache: warning'],
  [{ line: 'Answers\nIn the text: CODES.' }, 'Optional fields: warning.* offset'],
  [{ line: 'Error, nothing was done: limit: too small' }, 'Optional fields: warning. 1 of 4 .*too small'],
  [{ output: 'sandbox=open\n' }, 'Sandbox: failed'],
  [{ machine: { sandbox: 'missing', problem: 'bwrap is missing' } }, 'Sandbox: failed. bwrap is missing'],
  [{ changed: undefined, output: 'sandbox=closed\nfatal: no "gpg"' }, 'Git: failed.*fatal: no "gpg"'],
  [{ changed: undefined, output: 'Exit code 0' }, 'Sandbox: untried', 'Git: untried'],
  [{ changed: ['answers.txt', 'picture.png'] }, 'Git: warning.*picture.png'],
  [{ cutShort: 'No credit is left.' }, 'Worker: failed.*No credit'],
])('a run with %j is judged as that', (...[changes, ...lines]) => {
  expect(notOk(runWith(changes))).toEqual(lines.map((line) => expect.stringMatching(`^${line}`)));
});

test('what was never tried does not pass', () => {
  const outcomes = (changes: Record<string, unknown>) =>
    judge(runWith({ transcript: [], changed: undefined, ...changes }), true).map(({ outcome }) => outcome);
  const untried = (length: number) => Array.from({ length }, () => 'untried');
  expect(outcomes({ ticket: undefined })).toEqual(['failed', ...untried(8)]);
  expect(outcomes({ ticket: { status: 'done', usage: { calls: 1 } } })).toEqual(['ok', 'ok', ...untried(7)]);
});

test("the scratch instance gets the models' variables and the shell's, and none that lead to a channel or a store", () => {
  const kept = { PATH: '/bin', HTTPS_PROXY: 'http://proxy.test', SUPER_AGENT_WORKER_MODEL: 'big', OPENAI_API_KEY: 'k' };
  const given = {
    ...kept,
    ...{ SLACK_BOT_TOKEN: 'x', GITHUB_TOKEN: 'x', MAILBOX_ADA: 'x', MCP_KEY: 'x', SUPER_AGENT_FALLBACK_MODEL: 'x' },
    ...{ DATABASE_URL: 'postgres://db.test', TEMPORAL_ADDRESS: 'temporal.test', SUPER_AGENT_HOST: '0.0.0.0' },
    ...{ SUPER_AGENT_URL: 'https://a.test', SUPER_AGENT_ALARM_URL: 'https://a.test', SUPER_AGENT_TOKEN: 'x' },
  };
  expect(scratchVariables(parseEnvironment(given), given, '/scratch', 12_000)).toEqual({
    ...kept,
    OPENAI_BASE_URL: 'https://api.openai.com/v1',
    SUPER_AGENT_HOME: '/scratch',
    SUPER_AGENT_PORT: '12000',
  });
});

const redact = reportRedactor(
  parseEnvironment({
    OPENAI_API_KEY: 'a-key-of-no-known-shape',
    SUPER_AGENT_WORKER_BASE_URL: 'https://acme.openai.azure.com/openai/v1',
    MAILBOX_ADA: 'hunter22',
    GITHUB_API_URL: 'https://git.acme.test/api/v1',
  }),
  settingsSchema.parse({
    repos: ['acme/shop', 'acme/shop-secret'],
    mailboxes: [{ address: 'ada@acme.test', imap: 'mail.acme.test', smtp: 'mail.acme.test', password: 'MAILBOX_ADA' }],
  }),
);

test.each([
  ['Bearer a-key-of-no-known-shape, hunter22', 'Bearer [OPENAI_API_KEY], [MAILBOX_ADA]'],
  ['Incorrect key sk-proj-****abcd in org-Ab12Cd34Ef56Gh78', 'Incorrect key [redacted] in [redacted]'],
  ['m at api.openai.com, m at acme.openai.azure.com', 'm at api.openai.com, m at [host]'],
  ['git.acme.test refused GET /repos/Acme/Shop-Secret/pulls', '[host] refused GET /repos/[repository 2]/pulls'],
  ['imaps://mail.acme.test refused ada@acme.test', 'imaps://[host] refused [address]'],
  ['http://ada:pw@127.0.0.1:3128/a?token=t failed', 'http://[login]@127.0.0.1:3128/a?[query] failed'],
  [`${homedir()}/.super-agent/policy.yaml and ${homedir()}/code`, '[home]/policy.yaml and ~/code'],
])('a report does not give away: %s', (text, redacted) => {
  expect(redact(text)).toBe(redacted);
});
