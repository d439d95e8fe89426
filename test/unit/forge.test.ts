import { expect, test } from '@jest/globals';
import { namesIssue } from '../../domain/forge/forge.js';

test.each([
  ['look at #12, please', true],
  ['PR#12', true],
  ['Acme/Shop#12', true],
  ['acme/site#12 and then #12', true],
  ['修复#12吧', true],
  ['acme/site#12', false],
  ['#123', false],
  ['make it #12ab34', false],
])('"%s" points a Worker at acme/shop#12: %s', (text, points) => {
  expect(namesIssue(text, 'acme/shop', 12)).toBe(points);
});
