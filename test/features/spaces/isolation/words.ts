/** The plain model of who may know what. It uses nothing of the product's. */
import { LEGAL, type Name, SHOP } from '../organisation.js';

export type SpaceName = 'shop' | 'legal';
export const MEMBERS = { shop: SHOP.people, legal: LEGAL.people } as Record<SpaceName, Name[]>;

export const TEAM = 'the team';
export const PEER = 'partner';
export const STRANGERS = ['Mallory', 'Oscar'];

/** The team's Threads in a space, or the chat there of a member, a peer or a stranger. */
export interface Context {
  space: SpaceName;
  who: string;
}

export interface Word {
  text: string;
  home: Context;
  /** Those to whom it was given on purpose. Their models may know it too. */
  givenTo: string[];
  /** Those who must see it themselves, as an approver must. Their models may not. */
  shownTo: string[];
}

export const nameOfContext = ({ space, who }: Context): string => `${who} in ${space}`;

const isMember = ({ space, who }: Context) => (MEMBERS[space] as string[]).includes(who);

/** Whether a model that answers in this context may know the word. */
export function mayModelKnow(context: Context, { home, givenTo }: Word): boolean {
  const knowers = [home.who, ...givenTo];
  return (
    context.space === home.space && (knowers.includes(context.who) || (knowers.includes(TEAM) && isMember(context)))
  );
}

/** Whether the API may tell the word to the context's own person or peer. Members may open what a peer has asked. */
export function mayCallerKnow(caller: Context, word: Word): boolean {
  const isShown = word.shownTo.includes(caller.who) || (word.home.who === PEER && isMember(caller));
  return mayModelKnow(caller, word) || (caller.space === word.home.space && isShown);
}

export class Words {
  readonly all: Word[] = [];
  private readonly own = new Map<string, string>();

  /** A new word. No id, and no other word, can hold it. */
  plant(home: Context, { givenTo = [], shownTo = [] }: Partial<Word> = {}): string {
    const text = `quill${String(this.all.length).padStart(3, '0')}o`;
    this.all.push({ text, home, givenTo, shownTo });
    return text;
  }

  /** The word that is in everything which is said in a context. */
  of(context: Context): string {
    const key = nameOfContext(context);
    if (!this.own.has(key)) this.own.set(key, this.plant(context));
    return this.own.get(key)!;
  }

  in(text: string): Word[] {
    const found = new Set(text.match(/quill\d+o/g));
    return this.all.filter((word) => found.has(word.text));
  }
}
