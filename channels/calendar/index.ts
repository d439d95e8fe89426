import { Refusal } from '../../domain/errors.js';
import type { Environment } from '../../runtime/environment.js';
import type { Channel } from '../channel.js';

const PREFIX = 'calendar/';

/**
 * The calendar channel only reads. Messages about an event go to its person's chat, and a reply to an invitation goes
 * by mail.
 */
export function calendars(env: Environment): Channel {
  return {
    name: 'calendar',
    inUse: () => false,
    listening: {
      sources: (settings) => settings.calendars.map(({ name }) => PREFIX + name),
      open: async (source, notes, intake) =>
        (await import('./listener.js')).openCalendarListener(env, source.slice(PREFIX.length), notes, intake),
    },
    send: () => Promise.reject(new Refusal('Nothing can be said in a calendar.')),
  };
}
