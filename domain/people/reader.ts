/** What a look-up may return. `access.ts` makes the Reader for each kind of person and model, and applies it. */

/** For whom something is looked up. A reader may read only what these fields allow. */
export interface Reader {
  /** The reader may read the team's Threads and memories. */
  team: boolean;
  /** The reader may read this person's private things. */
  person: string | null;
  /** The reader may read these Threads, whoever they belong to. */
  threads: string[];
  /** The reader may open these messages, which their authors gave it, but nothing around them. */
  given?: string[];
  /** The reader sees that these people's private Tickets exist, with their state and cost, but none of their words. */
  oversees: string[] | 'everyone';
  /** The reader relays messages for other people, and so may open any Thread or Ticket of which it has the id. */
  relays?: true;
  /** The reader may open what peers have asked for, by its id. Only members may, and no model. */
  opensPeers?: true;
  /** The reader is shown guests' words. Only people are, and Tickets with no rights that a guest could misuse. */
  readsGuests?: boolean;
  /** The reader may read everything. */
  system?: true;
}

/** The Reader for code that shows what it reads to nobody. The linter keeps it out of routes, commands and tools. */
export const EVERYTHING: Reader = { team: true, person: null, threads: [], oversees: 'everyone', system: true };

/** Where something was said or made. */
export interface Origin {
  id?: string;
  chat: string | null;
  thread?: string | null;
}
