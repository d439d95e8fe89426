import { makeContinueAsNewFunc, setCurrentDetails, upsertSearchAttributes } from '@temporalio/workflow';
import { ticketDetails } from '../domain/summaries.js';
import { FACTS, SEARCH_ATTRIBUTES, type TicketDisplay, type TicketFacts } from '../domain/visibility.js';

const attribute = (fact: keyof TicketFacts, value: string | null) => ({
  key: { name: SEARCH_ATTRIBUTES[fact], type: 'KEYWORD' as const },
  value,
});

/**
 * Shows a Ticket in the Web UI. A display comes only from the result of a step, and the steps in histories of format 8
 * have none, so those histories replay without a patch marker.
 */
export function show(id: string, display: TicketDisplay): void {
  setCurrentDetails(ticketDetails(id, display));
  if (display.searchable) upsertSearchAttributes(FACTS.map((fact) => attribute(fact, display[fact])));
}

/** Moves the Ticket's status on to the next run, so that a search by status finds no run that has continued as new. */
export function continueShowing(shown: TicketDisplay | null, args: unknown[]): Promise<never> {
  if (!shown?.searchable) return makeContinueAsNewFunc()(...args);
  upsertSearchAttributes([attribute('status', null), attribute('waitsFor', null)]);
  const typedSearchAttributes = FACTS.flatMap((fact) => {
    const { key, value } = attribute(fact, shown[fact]);
    return value === null ? [] : { key, value };
  });
  return makeContinueAsNewFunc({ typedSearchAttributes })(...args);
}
