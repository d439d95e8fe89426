import { check } from '../support/property.js';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Refusal } from '../../domain/errors.js';
import { parseSettings } from '../../domain/settings/settings.js';
import { remedyFor } from '../../domain/watchdog/announcements.js';
import { repeatedCycle, stepsOf } from '../../domain/watchdog/steps.js';
import type { Card, Entry } from '../../domain/models/transcript.js';
import { tune, type Change } from '../../domain/watchdog/tuning.js';

type Played = [command: string, result: string, event?: Card];

/** The length of the cycle that is found once these steps have their results. */
function cycleIn(played: Played[]): number | undefined {
  const entries = [...played, ['next', ''] as Played].flatMap(([command, content, event], n): Entry[] => [
    {
      role: 'assistant',
      model: 'm',
      content: `thought ${n}`,
      toolCalls: [{ id: `c${n}`, name: 'bash', arguments: command }],
    },
    { role: 'tool', toolCall: `c${n}`, content },
    ...(event ? [{ role: 'user' as const, cards: [event] }] : []),
  ]);
  return repeatedCycle(stepsOf(entries.slice(0, -1).map((entry, seq) => ({ seq, entry }))))?.length;
}

const times = (count: number, steps: (n: number) => Played[]) =>
  Array.from({ length: count }, (_, n) => steps(n)).flat();
const STARTED = (n: number) => `Job job_${n} started and is still running.`;

describe('repetition', () => {
  test.each<[string, Played[], number]>([
    ['one call', times(4, () => [['make', 'Exit code 2.']]), 1],
    [
      'an edit that is undone again',
      times(4, () => [
        ['edit a', 'ok'],
        ['test', 'red'],
        ['edit b', 'ok'],
        ['test', 'red'],
      ]),
      4,
    ],
    ['results that differ only in their times', times(4, (n) => [['test', `1 failed in ${n}.5s at 10:0${n}:00`]]), 1],
    [
      'a long command',
      times(4, (n) => [['make', STARTED(n), { id: `job_${n}`, kind: 'job', result: 'Exit code 2.' }]]),
      1,
    ],
  ])('is found in %s', (_name, played, length) => expect(cycleIn(played)).toBe(length));

  test.each<[string, Played[]]>([
    ['three tries', times(3, () => [['make', 'Exit code 2.']])],
    ['fewer failures each time', times(8, (n) => [['test', `${9 - n} failed`]])],
    [
      'new edits between the same test',
      times(8, (n) => [
        [`edit ${n}`, 'ok'],
        ['test', 'red'],
      ]),
    ],
    [
      'long commands that end differently',
      times(8, (n) => [['make', STARTED(n), { kind: 'job', result: `${n} errors` }]]),
    ],
    ['a look at each check-in', times(8, () => [['output', '(no output)', { kind: 'notice' }]])],
    ['a person who asks again and again', times(8, () => [['status', 'clean', { kind: 'request' }]])],
    ['a loop that it has left', [...times(6, () => [['make', 'Exit code 2.']]), ['read', 'the cause']]],
  ])('is not found in %s', (_name, played) => expect(cycleIn(played)).toBeUndefined());
});

describe('tuning', () => {
  const YAML = `# Ours
people: [{ name: &who Ada, role: owner }]
rules:
  - { author: *who, admit: request } # first
prompts:
  router: Be kind.
`;

  test('inserts, sets and removes, and keeps comments', () => {
    const changes: Change[] = [
      { path: 'rules.0', action: 'insert', value: { bot: true, admit: 'ignore' } },
      { path: 'prompts.router.add', action: 'set', value: 'Be curt.' },
      { path: 'policies.0', action: 'set', value: { name: 'silent-fix' } },
      { path: 'rules.1.author', action: 'remove' },
    ];
    const tuned = changes.reduce(tune, YAML);
    expect(tuned).toMatch(/^# Ours[^]*# first/);
    expect(parseSettings(tuned)).toMatchObject({
      rules: [{ bot: true }, { admit: 'request' }],
      prompts: { router: { add: 'Be curt.' } },
      policies: [{ name: 'silent-fix' }],
    });
  });

  test("cannot reach anyone's rights through an anchor", () => {
    const yaml = 'rules: [{ role: &role member, admit: request }]\npeople: [{ name: Bo, role: *role }]';
    expect(() => tune(yaml, { path: 'rules.0.role', action: 'set', value: 'owner' })).toThrow(Refusal);
    const shared =
      'policies: [{ name: assistant, people: &some [Bo] }]\npeople: [{ name: Bo }, { name: Cy }]\nrepos: [{ name: a/b, approvers: *some }]';
    expect(() => tune(shared, { path: 'policies.0.people.0', action: 'insert', value: 'Cy' })).toThrow('only prompts');
  });

  test('whatever a model asks for gives valid settings or a refusal', () => {
    const key = fc.constantFrom(
      'rules',
      'prompts',
      'policies',
      'router',
      'add',
      'admit',
      '0',
      '1',
      '7',
      '',
      '__proto__',
    );
    const change = fc.record({
      path: fc.array(key, { minLength: 1, maxLength: 4 }).map((keys) => keys.join('.')),
      action: fc.constantFrom('set', 'insert', 'remove'),
      value: fc.constantFrom(undefined, null, 'ignore', [], { admit: 'ignore' }),
    });
    check(
      fc.property(fc.constantFrom(YAML, '', 'rules:\n'), change, (yaml, each) => {
        try {
          expect(parseSettings(tune(yaml, each)).people).toEqual(parseSettings(yaml).people);
        } catch (error) {
          if (!(error instanceof Refusal)) throw error;
        }
      }),
      600,
    );
  });
});

test('owners are not told to write to a Ticket that is private', () => {
  const incident = { kind: 'looping', ticket: 'tkt_1' } as const;
  expect(remedyFor({ ...incident, privateTo: null })).toContain('Write in its Thread');
  expect(remedyFor({ ...incident, privateTo: 'per_bo' })).toMatch(/^It is private.*`stop tkt_1`/);
});
