import { isOverheard, type RoutingCase } from './cases.js';
import type { Routed } from './results.js';

export type Observed = Pick<Routed, 'effects' | 'words' | 'decided'>;

export interface Score {
  right: boolean;
  /** Each is undefined where the case leaves no room for that mistake. */
  interjected?: boolean;
  missed?: boolean;
}

export const ALWAYS_IGNORE: Observed = { effects: [], words: [], decided: true };

const isUnprompted = (effect: string) => effect === 'reply' || effect === 'start';
const acts = (effects: string[]) => effects.some((effect) => effect !== 'reply');
const keyOf = (effects: string[]) => effects.toSorted().join();

export function score({ message, expect, mentions }: RoutingCase, { effects, words, decided }: Observed): Score {
  const overheard = isOverheard(message);
  // To someone who asked, a word beside an action is only an acknowledgement.
  const taken = !overheard && acts(effects) ? effects.filter((effect) => effect !== 'reply') : effects;
  const apt = !mentions || !taken.some(isUnprompted) || new RegExp(mentions, 'is').test(words.join('\n'));
  // With no decision, what was overheard is passed over in silence, but whoever asked gets an apology.
  const right = (decided || overheard) && apt && expect.some((label) => keyOf(label) === keyOf(taken));

  if (overheard) return { right, ...(!expect.flat().some(isUnprompted) && { interjected: taken.some(isUnprompted) }) };
  if (expect.some((label) => label.length === 0)) return { right };
  return { right, missed: expect.every(acts) ? !acts(taken) : taken.length === 0 };
}
