/** What is stored for Slack's listeners. */

export const WORKSPACE = 'slack/workspace';

/** Each conversation is a source of its own, so that a slow download in one holds up no other. */
export const sourceOf = (conversation: string): string => `slack/${conversation}`;

export interface Press {
  type: 'button';
  user: string;
  says: string;
  root: string;
  /** That of the button's message. An arrival that an older version stored has none. */
  ts?: string;
  at: string;
}

export type Spoken = { type: 'message'; message: unknown } | Press;

export type Arrival = Spoken | { type: 'catchUp'; since?: number; root?: string };
