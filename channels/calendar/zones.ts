/** ical.js reads a zone that the file does not define as the host's time, and knows none of Outlook's names. */
import ICAL from 'ical.js';
import { DateTime } from 'luxon';
import { findIana } from 'windows-iana';
import { isTimeZone } from '../../domain/time.js';

const onWallClock = ({ year, month, day, hour, minute, second }: ICAL.Time, zone: string) =>
  DateTime.fromObject({ year, month, day, hour, minute, second }, { zone });

class KnownZone extends ICAL.Timezone {
  override utcOffset(time: ICAL.Time): number {
    return onWallClock(time, this.tzid).offset * 60;
  }
}

/** Some programs put a path before the name. */
function ianaName(id: string): string | undefined {
  return [id, id.split('/').slice(-2).join('/'), ...findIana(id, '001')].find(isTimeZone);
}

/** A calendar in which a zone is what the IANA database says; else what the file says; else its owner's. */
export function calendarWithZones(definitions: ICAL.Component[], ownZone: string): ICAL.Component {
  const zones = new Map<string, ICAL.Timezone>();
  function find(id: string): ICAL.Timezone {
    const tzid = ianaName(id);
    const defined = definitions.find((each) => each.getFirstPropertyValue('tzid') === id);
    return !tzid && defined ? new ICAL.Timezone(defined) : new KnownZone({ tzid: tzid ?? ownZone });
  }
  const getTimeZoneByID = (id: string) => zones.get(id) ?? zones.set(id, find(id)).get(id)!;
  return Object.assign(new ICAL.Component('vcalendar'), { getTimeZoneByID });
}

/** A date, or a time without a zone, is on its reader's wall clock. */
export function instantOf(time: ICAL.Time, ownZone: string): number {
  return time.isDate || time.zone === ICAL.Timezone.localTimezone
    ? onWallClock(time, ownZone).toMillis()
    : time.toUnixTime() * 1000;
}
