import type { Tone } from '../../components/status';
import type { Trigger } from '../../data/types';

type Fate = NonNullable<Trigger['fate']>;

const FATES: Record<Fate, { word: string; tone: Tone }> = {
  deciding: { word: 'Deciding', tone: 'amber' },
  routed: { word: 'Routed', tone: 'green' },
  passed: { word: 'Passed through', tone: 'blue' },
  obeyed: { word: 'Obeyed', tone: 'green' },
  ignored: { word: 'Ignored', tone: 'gray' },
  refused: { word: 'Refused', tone: 'red' },
  withheld: { word: 'Would have', tone: 'amber' },
  report: { word: 'Report', tone: 'gray' },
};

export const fateOf = ({ fate = 'deciding' }: Trigger) => FATES[fate];
