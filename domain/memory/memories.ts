export const MAX_MEMORY_CHARS = 1000;

/** A lasting fact, preference or decision. */
export interface Memory {
  id: string;
  text: string;
  /** The person who said it, or the Ticket that found it out. */
  author: string;
  /** The Trigger that it comes from, unless it was typed in the dashboard. */
  source: string | null;
  /** The person to whom it is private. Null if it is the whole team's. */
  privateTo: string | null;
  supersededBy: string | null;
  at: Date;
}
