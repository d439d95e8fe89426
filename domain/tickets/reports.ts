/** What a Worker tells people. */

export const MAX_REPORT_CHARS = 20_000;
export const REPORT_STATUSES = ['progress', 'answer', 'question', 'done', 'failed', 'dropped'] as const;

export interface Report {
  status: (typeof REPORT_STATUSES)[number];
  text: string;
  /** Set by code, once the branch has been brought back into the person's repository. */
  branch?: string;
  /** Whose repository that is, unless it is the server's own machine. */
  machine?: string;
  /** What code knows of the work. These end the text, and are added to any other wording of it. */
  caveats?: string[];
  /** The address of the Ticket's pull request. */
  pull?: string;
  /** The requests that the report answers. It is said in the Thread of each. */
  to?: string[];
  /** The report goes to `to` alone. Otherwise it also goes to everyone who has asked something of the Ticket. */
  only?: boolean;
  /** Written by code about the Ticket, so it needs no Router to word it and may not be ignored. */
  notice?: boolean;
  /** A key. Of the reports that have the same one, each person hears only the first. */
  once?: string;
}
