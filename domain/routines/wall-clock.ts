/**
 * Converts between instants and the time on a zone's wall clock. Both are milliseconds: a wall time is written as the
 * instant at which a clock in UTC would show it, so adding days to one never meets a change of the clocks.
 *
 * Luxon is not asked for this, because it picks between the two readings of a repeated hour by today's offset.
 */
import { IANAZone } from 'luxon';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../time.js';

/** A zone's offset from UTC at an instant, in milliseconds. */
export type Offsets = (instant: number) => number;

export interface ClockChange {
  at: number;
  /** The offsets before and after the change. */
  before: number;
  after: number;
}

/** Asking the zone database is slow, and nearly always one answer holds for a whole day, or else for a whole hour. */
export function offsetsOf(name: string): Offsets {
  const zone = IANAZone.create(name);
  const known = new Map<number, number>();
  const at = (instant: number) =>
    known.get(instant) ?? known.set(instant, Math.round(zone.offset(instant) * MINUTE_MS)).get(instant)!;
  return (instant) => {
    for (const length of [DAY_MS, HOUR_MS]) {
      const start = Math.floor(instant / length) * length;
      if (at(start) === at(start + length - 1000)) return at(start);
    }
    return at(instant);
  };
}

export const wallTimeOf = (instant: number, offsets: Offsets): number => instant + offsets(instant);

/** The offsets a day before and a day after, which differ only near a change of the clocks. */
export const offsetsAround = (time: number, offsets: Offsets): [number, number] => [
  offsets(time - DAY_MS),
  offsets(time + DAY_MS),
];

/**
 * The instants at which the clock shows this time: one, or two if the time is repeated. A skipped time is moved forward
 * as far as the clocks were, so 02:30 becomes 03:30.
 */
export function instantsOf(wall: number, offsets: Offsets): [number, ...number[]] {
  const [before, after] = offsetsAround(wall, offsets);
  if (before === after) return [wall - before];
  const shown = [wall - before, wall - after].filter((instant) => wallTimeOf(instant, offsets) === wall);
  return [shown[0] ?? wall - before, ...shown.slice(1)];
}

/** No zone changes its clocks and changes them back within this time. */
const SEARCH_STEP_MS = 6 * DAY_MS;

export function* clockChanges(offsets: Offsets, from: number, to: number): Generator<ClockChange> {
  for (let start = from - (from % MINUTE_MS); start < to; start += SEARCH_STEP_MS) {
    let [low, high] = [start, start + SEARCH_STEP_MS];
    const [before, after] = [offsets(low), offsets(high)];
    if (before === after) continue;
    while (high - low > MINUTE_MS) {
      const middle = low + Math.floor((high - low) / 2 / MINUTE_MS) * MINUTE_MS;
      if (offsets(middle) === before) low = middle;
      else high = middle;
    }
    yield { at: high, before, after };
  }
}
