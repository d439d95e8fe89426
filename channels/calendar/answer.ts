import ICAL from 'ical.js';
import type { Letter } from '../../domain/mail/mail.js';

const STATES = { accept: 'ACCEPTED', tentative: 'TENTATIVE', decline: 'DECLINED' };

/** The iTIP reply by which the organiser's calendar learns the answer. */
export function replyToInvitation(
  { uid, sequence, occurrence, organizer, response }: NonNullable<Letter['answer']>,
  attendee: string,
  at: Date,
): string {
  const event = [
    ['uid', {}, 'text', uid],
    ['sequence', {}, 'integer', sequence],
    ['dtstamp', {}, 'date-time', at.toISOString().replace(/\.\d+/, '')],
    ['organizer', {}, 'cal-address', `mailto:${organizer}`],
    ['attendee', { partstat: STATES[response] }, 'cal-address', `mailto:${attendee}`],
    ...(occurrence ? [occurrence] : []),
  ];
  const head = [
    ['version', {}, 'text', '2.0'],
    ['prodid', {}, 'text', '-//Super-agent//EN'],
    ['method', {}, 'text', 'REPLY'],
  ];
  return ICAL.stringify(['vcalendar', head, [['vevent', event, []]]]);
}
