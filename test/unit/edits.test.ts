import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { applyEdits } from '../../domain/calls/edits.js';
import { check } from '../support/property.js';

test('every edit is matched against the file as it was', () => {
  const swap = [
    { old: 'left', new: 'right' },
    { old: 'right', new: 'left' },
  ];
  expect(applyEdits('left right', swap)).toBe('right left');
});

test.each([
  ['missing', 'abc', ['x'], 'Edit 1: its old text is not in the file'],
  ['ambiguous', 'aaa', ['aa'], 'more than once'],
  ['overlapping', 'abc', ['ab', 'bc'], 'Edit 2 overlaps'],
])('a %s edit is refused', (_name, content, olds, message) => {
  expect(() =>
    applyEdits(
      content,
      olds.map((old) => ({ old, new: '' })),
    ),
  ).toThrow(message);
});

test('nothing outside the matched span changes, whatever the line ends', () => {
  const around = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '\r\n', '\uFEFF', '😀') });
  check(
    fc.property(around, around, (before, after) => {
      expect(applyEdits(`${before}OLD${after}`, [{ old: 'OLD', new: '$&' }])).toBe(`${before}$&${after}`);
    }),
  );
});
