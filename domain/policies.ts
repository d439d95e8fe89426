import type { Policy, Settings } from './settings.js';

/** Policies that settings can turn on by name alone. */
export const READY_POLICIES = new Map([
  [
    'silent-fix',
    'When someone describes a specific defect in code that we work on, try to reproduce it and look for a small, safe fix. ' +
      'Deliver only a fix that you have verified against the reproduction; otherwise say nothing. ' +
      'Wishes, questions, outages of other services and defects that someone is already fixing do not count.',
  ],
  [
    'fix-ci',
    "When CI fails on a repository's default branch, find the cause and look for a small, safe fix. " +
      'Deliver only a fix that you have verified. Outages, flaky tests and failures that someone is already fixing do not count.',
  ],
]);

/** The policies that are not off. Guests are heard only by those that listen to them. */
export function activePolicies({ policies }: Settings, { guests = false } = {}): Policy[] {
  return policies.filter((policy) => policy.mode !== 'off' && (policy.guests || !guests));
}
