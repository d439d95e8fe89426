/** What a calendar's TZID means. */
import { findIana } from 'windows-iana';
import { HOUR_MS, isTimeZone, MINUTE_MS } from '../../domain/time.js';
import { type Offsets, offsetsOf } from '../../domain/routines/wall-clock.js';
import type { Component } from './components.js';
import { parseRule, wallTimesOf } from './rules.js';
import { instantOf, parseTime } from './times.js';

export interface Zones {
  /** The zone of the calendar's owner, on whose days all-day events fall. */
  owner: Offsets;
  /** The zone of a time that names none. */
  floating: Offsets;
  named: (id: string) => Offsets;
  /** The zones that the calendar mentions, in one of which its author probably is. */
  likely: () => Offsets[];
}

/** Outlook's definitions begin in 1601. Only these years are worked out. */
const [DEFINED_FROM, DEFINED_TO] = [Date.UTC(1970, 0), Date.UTC(2100, 0)];
const MAX_LIKELY_ZONES = 20;

function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes = 0] = /([+-])(\d\d?)[:.]?(\d\d)?/.exec(text) ?? [];
  return sign ? (sign === '-' ? -1 : 1) * (Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS) : undefined;
}

/** The changes of the clocks that one STANDARD or DAYLIGHT block gives. */
function changesOf(block: Component): { at: number; before: number; after: number }[] {
  const after = parseOffset(block.text('TZOFFSETTO'));
  if (after === undefined) throw new Error('its time zone is defined without an offset');
  const before = parseOffset(block.text('TZOFFSETFROM')) ?? after;
  const start = parseTime(block.text('DTSTART'));
  const rule = parseRule(block.text('RRULE'));
  if (rule && rule.parts.FREQ !== 'YEARLY') throw new Error('its time zone changes by a rule that is not yearly');
  const last = rule?.until ? instantOf(rule.until, () => before) + before : DEFINED_TO;
  const walls = [
    start.wall,
    ...block.properties('RDATE').flatMap(({ values }) => values.map((value) => parseTime(value).wall)),
    ...(rule ? wallTimesOf(rule, start, DEFINED_FROM, Math.min(last, DEFINED_TO)) : []),
  ];
  return walls.map((wall) => ({ at: wall - before, before, after }));
}

function definedZone(definition: Component): Offsets {
  const changes = definition.children.flatMap(changesOf).sort((a, b) => a.at - b.at);
  return (instant) => changes.findLast(({ at }) => at <= instant)?.after ?? changes[0]!.before;
}

/** The IANA name for a TZID. The TZID may be such a name, perhaps with a path before it, or one of Outlook's names. */
function ianaName(id: string): string | undefined {
  const path = id.split('/');
  const tails = path.length > 1 ? [3, 2].map((length) => path.slice(-length).join('/')) : [];
  return [...tails, ...findIana(id, '001')].find(isTimeZone);
}

/**
 * The zone for an abbreviation or for a label from Windows' settings, such as `(UTC+01:00) Amsterdam, Berlin` or
 * `Eastern Time`.
 */
function labelledName(id: string): string | undefined {
  const label = id.replace(/^\(.*?\)/, '').trim();
  const cities = label.split(',').map((city) => `/${city.trim().replaceAll(' ', '_')}`);
  return (
    [id, id.replace('tzone://Microsoft/', '')].find(isTimeZone) ??
    Intl.supportedValuesOf('timeZone').find((name) => cities.some((city) => name.endsWith(city))) ??
    ianaName(label.replace(/ Time( \(US.*)?$/, ' Standard Time'))
  );
}

/**
 * Gives the zones of each calendar in one reading. A zone is what the IANA database says; else what the file defines;
 * else what its name suggests; else its owner's. The file comes before an abbreviation, since IST is India's and Ireland's.
 */
export function zoneFinder(ownZone: string): (calendar: Component) => Zones {
  const known = new Map<string, Offsets>();
  const byName = (name: string) => known.get(name) ?? known.set(name, offsetsOf(name)).get(name)!;
  const owner = byName(ownZone);

  return (calendar) => {
    const definitions = calendar.named('VTIMEZONE').filter(({ children }) => children.length > 0);
    const idOf = (definition: Component) => definition.text('TZID').trim();
    function find(id: string): Offsets {
      const name = ianaName(id);
      if (name) return byName(name);
      const definition = definitions.find((each) => idOf(each) === id);
      if (definition) return definedZone(definition);
      const labelled = labelledName(id);
      const offset = /^\(?(UTC|GMT)/.test(id) ? parseOffset(id) : undefined;
      if (labelled) return byName(labelled);
      // A label gives the offset in winter. If that is the owner's, their summer time most likely applies as well.
      const inWinter = Math.min(...[0, 6].map((month) => owner(Date.UTC(new Date().getUTCFullYear(), month))));
      return offset === undefined || offset === inWinter ? owner : () => offset;
    }
    const found = new Map<string, Offsets>();
    const named = (id: string) => found.get(id) ?? found.set(id, find(id)).get(id)!;
    const floating = byName(ianaName(calendar.text('X-WR-TIMEZONE').trim()) ?? ownZone);
    const mentioned = () => definitions.slice(0, MAX_LIKELY_ZONES).flatMap((each) => ianaName(idOf(each)) ?? []);
    let likely: Offsets[] | undefined;
    return { owner, floating, named, likely: () => (likely ??= [floating, ...mentioned().map(byName), owner]) };
  };
}
