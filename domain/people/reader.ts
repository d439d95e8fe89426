/** What a look-up may return. `access.ts` makes the Reader for each kind of person and model, and applies it. */

/** For whom something is looked up. A reader may read nothing but what these fields open. */
export interface Reader {
  /** It reads the team's Threads and memories. */
  team: boolean;
  /** It reads this person's private things. */
  person: string | null;
  /** It reads these Threads, whoever they belong to. */
  threads: string[];
  /** It sees that these people's private Tickets exist, with their state and cost, but none of their words. */
  oversees: string[] | 'everyone';
  /** It relays messages for other people, and so may open any Thread or Ticket of which it has the id. */
  relays?: true;
  /** Guests' words are shown to it. That is only for people, and for Tickets with no rights that a guest could misuse. */
  readsGuests?: boolean;
  /** It reads everything. */
  system?: true;
}

/** For code that shows what it reads to nobody. The linter keeps it out of the routes, the commands and the tools. */
export const EVERYTHING: Reader = { team: true, person: null, threads: [], oversees: 'everyone', system: true };

/** Where something was said or made. */
export interface Origin {
  chat: string | null;
  thread?: string | null;
}
