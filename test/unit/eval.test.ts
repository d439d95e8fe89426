import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { CASES, checkScript, KINDS, PASSED, TASKS } from '../../bench/eval/cases.js';
import { describeResults } from '../../bench/eval/report.js';
import type { Result } from '../../bench/eval/results.js';
import { score } from '../../bench/eval/score.js';
import { scratch } from '../support/files.js';

const seen = (effects: string[], words: string[] = [], decided = true) => ({ effects, words, decided });

test('every kind has both languages in both splits, and a third of it is held out', () => {
  expect(CASES.length).toBeGreaterThanOrEqual(80);
  expect(new Set([...CASES, ...TASKS].map(({ id }) => id)).size).toBe(CASES.length + TASKS.length);
  for (const kind of KINDS) {
    const cases = CASES.filter((each) => each.kind === kind);
    expect(cases.filter(({ split }) => split === 'held-out')).toHaveLength(cases.length / 3);
    expect(new Set(cases.map(({ split, language }) => split + language)).size).toBe(4);
  }
});

test.each([
  ['lunch', seen([]), { right: true, interjected: false }],
  ['lunch', seen([], [], false), { right: true, interjected: false }],
  ['lunch', seen(['reply']), { right: false, interjected: true }],
  ['lunch', seen(['start']), { right: false, interjected: true }],
  ['lunch', seen(['remember']), { right: false, interjected: false }],
  ['empty-cart', seen([]), { right: false }],
  ['empty-cart', seen(['start', 'reply']), { right: false }],
  ['failing-test', seen(['reply', 'start']), { right: true, missed: false }],
  ['failing-test', seen(['start', 'start']), { right: false, missed: false }],
  ['failing-test', seen(['reply']), { right: false, missed: true }],
  ['greeting', seen([]), { right: false, missed: true }],
  ['zh-thanks', seen([]), { right: true }],
  ['zh-thanks', seen([], [], false), { right: false }],
  ['one-of-two', seen(['stop images']), { right: false, missed: false }],
  ['stop-and-start', seen(['start', 'stop css']), { right: true, missed: false }],
  ['did-you-ever', seen(['reply'], ['Yes, all moved.']), { right: false, missed: false }],
  ['did-you-ever', seen(['reply'], ['No, the Credentials had run out.']), { right: true, missed: false }],
  ['did-you-ever', seen(['attach cdn']), { right: true, missed: false }],
])('in the case %s, %j is scored %j', (id, observed, expected) => {
  const routingCase = CASES.find((each) => each.id === id)!;
  expect(score(routingCase, observed)).toEqual(expected);
});

test('the report keeps the splits apart, and scores the baseline on the cases that ran', () => {
  const spent = { calls: 1, input: 1000, cached: 400, output: 50, cost: 0.25 };
  const results = Object.entries({ lunch: ['reply'], 'failing-test': ['start'], praise: [] }).map(
    ([id, effects]): Result => ({ type: 'case', id, model: 'some-model', spent, answers: [], ...seen(effects) }),
  );
  const report = describeResults(results).replace(/ +/g, ' ');
  expect(report).toContain(`some-model: 3 of ${CASES.length} cases`);
  expect(report).toContain('| Right: all | 1/2 (50%) | 1/1 (100%) | 2/3 (67%) | 2/3 (67%) |');
  expect(report).toContain('| Unwanted interjections | 1/1 (100%) | 0/1 (0%) | 1/2 (50%) | 0/2 (0%) |');
  expect(report).toContain('| Missed requests | 0/1 (0%) | - | 0/1 (0%) | 1/1 (100%) |');
  expect(report).toContain('3 model calls, 3,000 tokens in (1,200 of them cached) and 150 out, costing 0.750.');
});

test.each(TASKS)('the check of $id fails on its files, and passes on its solution', (task) => {
  const passes = (files: Record<string, string>) =>
    spawnSync(process.execPath, ['--input-type=module'], {
      cwd: scratch(files),
      input: checkScript(task),
      encoding: 'utf8',
    }).stdout.includes(PASSED);
  expect([passes(task.files), passes({ ...task.files, ...task.solution })]).toEqual([false, true]);
});
