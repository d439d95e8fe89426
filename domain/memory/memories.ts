export const MAX_MEMORY_CHARS = 1000;

/** A lasting fact, preference or decision. */
export interface Memory {
  id: string;
  text: string;
  /** The person who said it, or the Ticket that found it out. */
  author: string;
  /** The Trigger that the memory comes from, or null if it was typed in the dashboard. */
  source: string | null;
  /** The person to whom the memory is private, or null if it is the whole team's. */
  privateTo: string | null;
  supersededBy: string | null;
  at: Date;
}
