/** What the dashboard shows, as the server holds it. The shapes are those that its routes declare in api/. */
import type { BOARD } from './board.js';
import type { NEEDS } from './needs.js';
import type { ItemOf } from './operation.js';

/** An open page is told which of these topics have changed, and fetches the data itself. */
export type Topic = 'tickets' | 'messages' | 'settings' | 'system';

/** The same shape before it is written as JSON, when its times are still Dates. */
type WithDates<T> = T extends object
  ? { [Key in keyof T]: Key extends 'at' | `${string}At` ? Date : WithDates<T[Key]> }
  : T;

/** A Ticket as a list shows it. */
export type TicketLine = WithDates<ItemOf<typeof BOARD.listColumn>>;

export type Column = WithDates<ItemOf<typeof BOARD.getBoard>>;

/** Something that waits for a person. */
export type Need = WithDates<ItemOf<typeof NEEDS.listNeeds>>;

export type ChatMessage = WithDates<ItemOf<typeof BOARD.getConversation>>;

/** One thing that happened in a Ticket. */
export type TimelineEntry = WithDates<ItemOf<typeof BOARD.getTimeline>>;
