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
  [
    'assistant',
    'When an invitation arrives or moves, check the agenda for conflicts, gather what is known of its people and its subject, and draft the answer. ' +
      'Do the same for a mail in which someone asks this person to meet, or for something that needs a reply. ' +
      'Notifications, advertising, cancellations and reminders of upcoming meetings do not count.',
  ],
]);
