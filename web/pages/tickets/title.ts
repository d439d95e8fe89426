import type { Ticket, TicketLine } from '../../data/types';

/** The person whose chat a private Ticket is in. Its outline names them as its author. */
export const personOf = (ticket: Ticket | TicketLine) => ('mandate' in ticket ? ticket.mandate.author : ticket.author);

/** Someone else's private Ticket has no goal to show, so its title says whose it is. */
export const titleOf = (ticket: Ticket | TicketLine) =>
  ticket.private ? `${personOf(ticket)}'s private task` : ticket.goal;
