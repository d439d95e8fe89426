/**
 * A context is what one Router reads and answers: the team's Threads, or one chat. Each has its own workflows and
 * transcripts. The store's `context_of` gives a chat's key.
 */
import type { CANDIDATES, ROUTER } from './triggers.js';

/** The key of the team's context. */
export const TEAM = '';

/** One of a Router's two queues. */
export interface Lane {
  name: typeof ROUTER | typeof CANDIDATES;
  context: string;
}

/** What a context's own transcript or queue of this name is called. */
export const inContext = (name: string, context: string): string => (context === TEAM ? name : `${name}-${context}`);

/** The transcript from before each context had a Router. */
export const ROUTER_OF_EVERYONE = 'router-of-everyone';
