import { membersAmong } from '../people/people.js';
import type { Policy, Settings } from './settings.js';

/**
 * The policies that are not off. Guests are heard only by those that listen to them, and mail by its recipient's own.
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
