import type { Tone } from '../../components/status';
import type { Trigger } from '../../data/types';

/** A Trigger's record is one sentence for each thing that became of it. Quoted words may hold the separator too. */
export const stepsOf = ({ outcome }: Trigger): string[] =>
  outcome?.match(/(?:"[^"]*"|\([^()]*\)|[^;]|;(?! ))+/g)?.map((step) => step.trim()) ?? [];

const FATES: [RegExp, string, Tone][] = [
  [/^would have/, 'Would have', 'amber'],
  [/^(ignored|not acted on|kept quiet|withdrawn)/, 'Ignored', 'gray'],
  [/^(a decision was )?refused/, 'Refused', 'red'],
  [/^(passed to|adopted)/, 'Passed through', 'blue'],
  [/^(sent|returned) to/, 'Deciding', 'amber'],
];

/** A word for the newest step. The steps themselves are always shown beside it. */
export function fateOf(trigger: Trigger): { word: string; tone: Tone } {
  const last = stepsOf(trigger).at(-1) ?? 'sent to';
  if (trigger.kind === 'report' && !/^(would|kept|ignored)/.test(last)) return { word: 'Report', tone: 'gray' };
  const [, word = 'Routed', tone = 'green'] = FATES.find(([pattern]) => pattern.test(last)) ?? [];
  // Such as "stop", which no Router sees.
  const byCode = word === 'Routed' && trigger.outcome?.includes('sent to') === false;
  return { word: byCode ? 'Obeyed' : word, tone };
}
