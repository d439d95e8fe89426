import { expect, test } from '@jest/globals';
import { describeOutcomes, type Fate, fateOf, type Outcome } from '../../domain/messages/outcomes.js';

const request: Outcome = { kind: 'admitted', as: 'request', why: 'it was addressed', settingsVersion: 3 };
const sent: Outcome = { kind: 'sent', to: 'Router' };
const passed: Outcome = { kind: 'passed', tickets: ['tkt_1'] };
const started: Outcome = { kind: 'started', ticket: 'tkt_1', reason: 'a fix' };
const givenUp: Outcome = { kind: 'settledByCode', why: 'No decision.' };

test.each<[string, Outcome[], Fate]>([
  ['waits for the Router', [request, sent], 'deciding'],
  ['started a Ticket', [request, sent, started], 'routed'],
  ['was a bare command', [request, { kind: 'stopped', tickets: ['tkt_1'] }], 'obeyed'],
  ['went straight to a Ticket', [request, passed], 'passed'],
  ['was handed back', [request, passed, { kind: 'released', ticket: 'tkt_1', toRouter: true }], 'deciding'],
  ['matched no rule', [{ kind: 'admitted', as: 'ignored', why: 'no rule applies' }], 'ignored'],
  ['was passed over by the model', [request, sent, givenUp], 'ignored'],
  ['had its decisions refused', [request, sent, { kind: 'decisionRefused', why: 'no' }, givenUp], 'refused'],
  ['was only observed', [sent, { kind: 'withheld', action: 'said', text: 'hi', obstacle: 'it observes' }], 'withheld'],
  ["quotes another outcome's words", [request, sent, { kind: 'replied', reason: 'x; would have said' }], 'routed'],
])('the fate of a message that %s', (_what, outcomes, fate) => {
  expect(fateOf(outcomes, false)).toBe(fate);
});

test('a report is a report, unless it was held back', () => {
  expect(fateOf([sent, { kind: 'relayed' }], true)).toBe('report');
  expect(fateOf([sent, { kind: 'keptQuiet', why: 'it is speculative' }], true)).toBe('ignored');
});

test('the sentence for the API is made of the steps', () => {
  expect(describeOutcomes([request, sent, started])).toBe(
    'a request, because it was addressed (settings version 3); sent to the Router; started tkt_1 (a fix)',
  );
  expect(describeOutcomes([])).toBeNull();
});
