/**
 * Splits iCalendar text into components. ical.js parses each line by itself, and only when it is asked for, so a
 * malformed line does no harm unless the event depends on it.
 */
import ICAL from 'ical.js';
import { oneLine } from '../../domain/text.js';

export interface Property {
  parameters: Record<string, string | string[] | undefined>;
  /** What VALUE says, in lower case, or the property's usual type. */
  type: string;
  values: string[];
}

/** Times and rules stay as they were written, because ical.js refuses or misreads forms that calendars really send. */
const AS_WRITTEN = {
  ...ICAL.design.icalendar,
  value: { ...(ICAL.design.icalendar.value as object), date: {}, 'date-time': {}, period: {}, recur: {}, integer: {} },
};

/** Exchange has written zones such as `(UTC+01:00) Amsterdam` without the quotes that their colon needs. */
const quoteZone = (line: string) =>
  line.replace(/^([\w-]+;TZID=)(\(?(?:UTC|GMT) ?[+-]\d\d:[^:;"]{2,200}):/i, '$1"$2":');

function parseLine(line: string): Property {
  try {
    const [, parameters, type, ...values] = ICAL.parse.property(quoteZone(line), AS_WRITTEN) as [
      string,
      Property['parameters'],
      string,
      ...unknown[],
    ];
    return { parameters, type, values: values.map(String) };
  } catch (cause) {
    throw new Error(`its line "${oneLine(line, 100)}" is not iCalendar`, { cause });
  }
}

export class Component {
  readonly children: Component[] = [];
  private readonly lines = new Map<string, string[]>();

  constructor(readonly name: string) {}

  add(name: string, line: string): void {
    const lines = this.lines.get(name) ?? [];
    lines.push(line);
    this.lines.set(name, lines);
  }

  /** All properties of this name. Throws if the line of one is malformed. */
  properties(name: string): Property[] {
    return (this.lines.get(name) ?? []).map(parseLine);
  }

  /**
   * Like `properties`, for those that an event can do without: a malformed line gives the text after its last colon.
   */
  descriptive(name: string, limit: number): Property[] {
    return (this.lines.get(name) ?? []).slice(0, limit).map((line) => {
      try {
        return parseLine(line);
      } catch {
        return { parameters: {}, type: 'text', values: [line.slice(line.lastIndexOf(':') + 1)] };
      }
    });
  }

  text(name: string): string {
    return this.descriptive(name, 1)[0]?.values.join(',') ?? '';
  }

  named(name: string): Component[] {
    return this.children.filter((child) => child.name === name);
  }
}

/** These components belong directly to a calendar, so the start of one also ends a component that lacks its END. */
const TOP_LEVEL = ['VEVENT', 'VTIMEZONE', 'VTODO', 'VJOURNAL', 'VFREEBUSY'];

/** A feed is one calendar. A CalDAV server gives one for each event, with zones of its own. */
export function parseCalendars(ics: string): Component[] {
  const calendars = [new Component('VCALENDAR')];
  let open = [...calendars];
  for (const each of ics.replace(/(?:\r{1,2}\n|[\r\n])[ \t]/g, '').split(/[\r\n]+/)) {
    const line = each.trimStart();
    const name = /^[\w-]+(?=[:;])/.exec(line)?.[0].toUpperCase();
    if (name === undefined) continue;
    if (name !== 'BEGIN' && name !== 'END') {
      open.at(-1)!.add(name, line);
      continue;
    }
    const kind = line
      .slice(name.length + 1)
      .trim()
      .toUpperCase();
    if (name === 'END') {
      // Components nest three deep at most.
      const depth = open.slice(0, 4).findLastIndex((component) => component.name === kind);
      if (depth > 0) open = open.slice(0, depth);
    } else if (kind === 'VCALENDAR') {
      open = [new Component(kind)];
      calendars.push(open[0]!);
    } else {
      if (TOP_LEVEL.includes(kind)) open = open.slice(0, 1);
      const component = new Component(kind);
      open.at(-1)!.children.push(component);
      open.push(component);
    }
  }
  return calendars;
}
