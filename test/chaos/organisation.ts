/** The two spaces of a run, and their people. Di is in both. */
import { OVERHEARING } from '../support/settings.js';

/** `overheard` is the scope that a rule has the Router listen to, and `usual` that of all other stories. */
export const SPACES = {
  shop: { owner: 'Ada', people: ['Ada', 'Bo', 'Di'], overheard: 'CDEV', usual: 'COPS' },
  legal: { owner: 'Cy', people: ['Cy', 'Di'], overheard: 'CBRIEFS', usual: 'CLAW' },
};
export type Space = keyof typeof SPACES;
export const SPACE_NAMES = Object.keys(SPACES) as Space[];

export const NAMES = [...new Set(Object.values(SPACES).flatMap(({ people }) => people))];

/** A person's chat in a space or, without a person, its team's Threads. */
export interface Context {
  space: Space;
  person?: string;
}

export const slackIdOf = (name: string): string => `U${name.toUpperCase()}`;

const listeningIn = (space: Space) => ({
  rules: [{ scope: SPACES[space].overheard, admit: 'candidate' }],
  policies: OVERHEARING.policies,
});

export const ORGANISATION = {
  candidates: OVERHEARING.candidates,
  people: NAMES.map((name) => ({
    name,
    role: Object.values(SPACES).some(({ owner }) => owner === name) ? 'owner' : 'member',
    slack: slackIdOf(name),
  })),
  spaces: SPACE_NAMES.map((name) => {
    const { people, overheard, usual } = SPACES[name];
    return { name, people, channels: [overheard, usual], ...listeningIn(name) };
  }),
};
