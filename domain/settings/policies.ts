import { membersAmong } from '../people/people.js';
import type { Policy, Settings } from './settings.js';

/**
 * The policies that are not off. A guest's message gets only the policies that listen to guests, and mail gets only its
 * recipient's policies.
 */
export function activePolicies(
  settings: Settings,
  { guests = false, recipient }: { guests?: boolean; recipient?: string } = {},
): Policy[] {
  return settings.policies.filter(
    ({ mode, people, guests: listens }) =>
      mode !== 'off' &&
      (recipient ? people && membersAmong(settings, people).includes(recipient) : !people && (listens || !guests)),
  );
}
