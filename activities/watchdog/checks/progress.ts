/** How one Worker is getting on, and whether it is time for a model to review that. */
import type { Ticket } from '../../../domain/tickets/tickets.js';
import type { Incident } from '../../../domain/watchdog/incidents.js';
import type { Review, Suspicion } from '../../../domain/watchdog/reviews.js';
import { mostlyFails, repeatedCycle, type Step, stepsOf } from '../../../domain/watchdog/steps.js';
import type { DueReview } from '../../../domain/workflows.js';
import type { Store } from '../../../store/database.js';
import type { Survey } from '../survey.js';

/** This many entries cover the longest cycle, with several calls in each step. */
const ENTRIES_READ = 120;
/** A repair gets this many steps to show its effect, and a suspect is reviewed at most this often. */
export const RECHECK_STEPS = 8;
export const recentSteps = async (read: Pick<Store, 'transcripts'>, id: string): Promise<Step[]> =>
  stepsOf(await read.transcripts.tail(id, ENTRIES_READ));

export interface Progress {
  ticket: Ticket;
  step: number;
  steps: Step[];
  review?: Review;
  incident?: Incident;
  /** When a person last wrote to the Ticket. */
  steeredAt?: Date;
}

/** The step at which the Watchdog last tried a repair on the Worker. */
export const repairedAt = ({ incident }: Progress) => incident?.repairs.at(-1)?.step;
export const isOpen = ({ incident }: Progress) => incident !== undefined && incident.state !== 'closed';

/** A Worker that has yet to read what code has told it, such as a nudge, cannot be blamed for going on. */
export const cycleOf = ({ ticket, steps }: Progress) =>
  ticket.loop.news.length > 0 ? undefined : repeatedCycle(steps);

async function suspicionOf(survey: Survey, progress: Progress): Promise<Suspicion | null> {
  const { ticket, steps } = progress;
  if (cycleOf(progress)) return 'repeats';
  if (isOpen(progress)) return 'recheck';
  if (mostlyFails(steps)) return 'errors';
  const { tokens } = await survey.dependencies.db.read.usage.total(ticket.id);
  return tokens > survey.settings.limits.ticketTokens / 2 ? 'spending' : null;
}

export async function dueReview(survey: Survey, progress: Progress): Promise<DueReview | undefined> {
  const { ticket, step, review } = progress;
  const suspicion = await suspicionOf(survey, progress);
  const unreviewed = step - (review?.step ?? 0);
  const isDueEarly =
    suspicion === 'recheck'
      ? step - Math.max(review?.step ?? 0, repairedAt(progress) ?? 0) >= RECHECK_STEPS
      : // Honest work repeats, fails and costs too, so the same suspicion earns no second review before its turn.
        suspicion !== null &&
        suspicion !== review?.suspicion &&
        unreviewed >= (suspicion === 'repeats' ? 1 : RECHECK_STEPS);
  return isDueEarly || unreviewed >= survey.settings.watchdog.reviewSteps
    ? { ticket: ticket.id, suspicion }
    : undefined;
}
