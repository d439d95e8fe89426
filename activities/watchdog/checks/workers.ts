/** Whether Workers are getting anywhere: what code can see, and what the model has said. */
import type { Finding, Incident, IncidentKind } from '../../../domain/incidents.js';
import type { Review, Suspicion } from '../../../domain/reviews.js';
import { mostlyFails, repeatedCycle, REPEATS, type Step, stepsOf } from '../../../domain/steps.js';
import { oneLine } from '../../../domain/text.js';
import { hasEnded, isGuests, type Ticket } from '../../../domain/tickets.js';
import type { DueReview } from '../../../domain/workflows.js';
import type { Store } from '../../../store/database.js';
import { type Check, findAmong, type Survey } from '../survey.js';

const KINDS: IncidentKind[] = ['looping', 'drifting'];
/** Enough for the longest cycle, with several calls in each step. */
const ENTRIES_READ = 120;
/** A repair gets this many steps to show its effect, and a suspect is reviewed at most this often. */
const RECHECK_STEPS = 8;
/** Without a verdict, this many steps with no repetition show that a repair has worked. */
const PROBATION_STEPS = 24;
/** A transaction's time is that of its start, which can be before a patrol that did not see it. */
const COMMIT_LAG_MS = 60_000;

export const recentSteps = async (read: Pick<Store, 'transcripts'>, id: string): Promise<Step[]> =>
  stepsOf(await read.transcripts.tail(id, ENTRIES_READ));

interface Case {
  ticket: Ticket;
  step: number;
  steps: Step[];
  review?: Review;
  incident?: Incident;
  /** When a person last wrote to it. */
  steeredAt?: Date;
}

/** The step at which the Watchdog last did something about it. */
const repairedAt = ({ incident }: Case) => incident?.repairs.at(-1)?.step;
const isOpen = ({ incident }: Case) => incident !== undefined && incident.state !== 'closed';

/** A Worker that has yet to read what code has told it, such as a nudge, cannot be blamed for going on. */
const cycleOf = ({ ticket, steps }: Case) => (ticket.loop.news ? undefined : repeatedCycle(steps));

function judge(given: Case): Finding | undefined {
  const { ticket, step, review, incident } = given;
  const { id, parent } = ticket;
  const name = parent ? `The subagent ${id} of ${parent}` : `The Worker of ${id}`;
  const repaired = repairedAt(given);
  // It stays one incident, whatever the next sign is called.
  const finding = (kind: IncidentKind, text: string, evidence: string[]): Finding => ({
    kind: isOpen(given) ? incident!.kind : kind,
    subject: id,
    ticket: parent ?? id,
    step,
    text,
    // What a guest's Ticket does is a guest's text.
    evidence: isGuests(ticket) ? [] : evidence,
  });

  const cycle = cycleOf(given);
  // Asking again and again can be the task, as in waiting for a deployment.
  const isExcused = review?.verdict === 'progressing' && review.suspicion === 'repeats';
  if (cycle && !isExcused) {
    const evidence = cycle.flatMap(({ seq, calls }) =>
      calls.map(
        (call) => `Step ${seq}: ${call.name} ${oneLine(call.arguments, 200)} gave ${oneLine(call.result ?? '', 200)}`,
      ),
    );
    return finding(
      'looping',
      `${name} has made the same calls with the same results ${REPEATS} times in a row.`,
      evidence,
    );
  }

  // A verdict says nothing about a repair or a message that came after the steps that it saw.
  const isStale =
    !review || review.step < (repaired ?? -Infinity) + RECHECK_STEPS || Number(given.steeredAt) > Number(review.at);
  const fresh = isStale ? undefined : review;
  if (fresh?.verdict === 'looping' || fresh?.verdict === 'drifting') {
    const how = fresh.verdict === 'looping' ? 'going round in circles' : 'drifting from its Mandate';
    return finding(fresh.verdict, `${name} was judged to be ${how}.`, [fresh.reason, ...fresh.evidence]);
  }

  const isProven = isExcused || fresh?.verdict === 'progressing' || step - (repaired ?? -Infinity) >= PROBATION_STEPS;
  const wasResumed = incident?.repairs.at(-1)?.rung === 'pause';
  return isOpen(given) && !isProven && !wasResumed ? { ...finding('looping', '', []), undecided: true } : undefined;
}

async function suspicionOf(survey: Survey, given: Case): Promise<Suspicion | null> {
  const { ticket, steps } = given;
  if (cycleOf(given)) return 'repeats';
  if (isOpen(given)) return 'recheck';
  if (mostlyFails(steps)) return 'errors';
  const { tokens } = await survey.means.db.read.usage.total(ticket.id);
  return tokens > survey.settings.limits.ticketTokens / 2 ? 'spending' : null;
}

async function dueReview(survey: Survey, given: Case): Promise<DueReview | undefined> {
  const { ticket, step, review } = given;
  const suspicion = await suspicionOf(survey, given);
  const unreviewed = step - (review?.step ?? 0);
  const isDueEarly =
    suspicion === 'recheck'
      ? step - Math.max(review?.step ?? 0, repairedAt(given) ?? 0) >= RECHECK_STEPS
      : // Honest work repeats, fails and costs too, so the same suspicion earns no second review before its turn.
        suspicion !== null &&
        suspicion !== review?.suspicion &&
        unreviewed >= (suspicion === 'repeats' ? 1 : RECHECK_STEPS);
  return isDueEarly || unreviewed >= survey.settings.watchdog.reviewSteps
    ? { ticket: ticket.id, suspicion }
    : undefined;
}

/** Adds to `due` the Workers that a model should look at. Those that have not moved since the last patrol cost nothing. */
export const workers = (due: DueReview[]): Check => ({
  kinds: KINDS,
  async find(survey) {
    const { read } = survey.means.db;
    const since = Number(await read.incidents.patrolledAt()) - COMMIT_LAG_MS;
    const watched = (await read.incidents.open()).flatMap(({ kind, subject }) => (KINDS.includes(kind) ? subject : []));
    const moved = (await read.vitals.tickets()).filter(
      ({ working, updatedAt }) => working && Number(updatedAt) > since,
    );

    return findAmong([...new Set([...watched, ...moved.map(({ id }) => id)])], async (id) => {
      const ticket = await read.tickets.get(id);
      const root = await read.tickets.rootOf(ticket);
      const incident = await read.incidents.newestOf(ticket, KINDS);
      const isHeld =
        !hasEnded(ticket.status) && (root.status === 'queued' || root.pausedBy || root.budget || root.waitsFor);
      if (isHeld && incident) return { kind: incident.kind, subject: id, text: '', undecided: true };
      if (root.status !== 'working' || ticket.status !== 'working') return undefined;

      const [review] = await read.incidents.reviews(id, 1);
      const steeredAt = (await read.passes.requests(id, 1))[0]?.at;
      const given = {
        ticket,
        incident,
        review,
        steeredAt,
        steps: await recentSteps(read, id),
        step: await read.vitals.steps(id),
      };
      const next = await dueReview(survey, given);
      if (next) due.push(next);
      return judge(given);
    });
  },
});

const FAILED_REVIEWS = 3;

/** Otherwise a model that cannot give verdicts would go unnoticed, and so would every Worker that drifts. */
export const reviewer: Check = {
  kinds: ['failing-review'],
  async find({ means }) {
    const { incidents, outages } = means.db.read;
    const unclear = (await incidents.newestReviews(FAILED_REVIEWS)).filter(({ verdict }) => verdict === 'unclear');
    if (unclear.length < FAILED_REVIEWS) return [];
    const text = `The Watchdog's model has given no usable verdict ${FAILED_REVIEWS} times in a row, so no drift is being found.`;

    const undecided = (await outages.current()).length > 0;
    return [{ kind: 'failing-review', subject: 'model', text, undecided }];
  },
};
