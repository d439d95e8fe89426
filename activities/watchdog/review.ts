/** A model reviews a Worker's recent steps. Its only tool is the verdict, and code checks what the verdict cites. */
import { z } from 'zod';
import { Refusal } from '../../domain/errors.js';
import { OverBudget } from '../../domain/models/budgets.js';
import { fitCards } from '../../domain/models/card-budget.js';
import type { Card } from '../../domain/models/transcript.js';
import { oneLine } from '../../domain/text.js';
import { accountOf, isGuestTicket, type Ticket } from '../../domain/tickets/tickets.js';
import { reviewsOf } from '../../domain/watchdog/incidents.js';
import { type Review, type Suspicion, VERDICTS } from '../../domain/watchdog/reviews.js';
import { type Step, stepCard } from '../../domain/watchdog/steps.js';
import type { DueReview } from '../../domain/workflows.js';
import { log } from '../../runtime/log.js';
import type { Slice } from '../../store/database.js';
import { CHARS, triggerCard } from '../cards.js';
import { systemPrompt } from '../conversation/prompts.js';
import { assessFailure } from '../conversation/failures.js';
import { defineTool, dispatch, toolEntries } from '../conversation/tools.js';
import { Turn } from '../conversation/turn.js';
import { recentSteps } from './checks/progress.js';
import type { WatchdogDependencies } from './dependencies.js';

const MAX_CONTEXT_TOKENS = 20_000;
const STEPS_SHOWN = 25;
const FOLLOW_UPS_SHOWN = 5;
const ATTEMPTS = 2;

type Verdict = Pick<Review, 'verdict' | 'reason' | 'evidence'>;

const WHY: Record<Suspicion, string> = {
  repeats: 'It has made the same calls with the same results several times in a row.',
  errors: 'Most of its recent steps have failed.',
  spending: 'It has used more than half of its budget.',
  recheck: 'It was told to change course. Judge only the steps since that notice.',
};

/** Models unescape, re-space and re-quote what they cite. */
const normalise = (text: string) => text.replace(/\\+[nrt]?|[\s"'`]/g, '').toLowerCase();

const verdictTool = defineTool(
  'verdict',
  'Give your verdict.',
  z.object({
    verdict: z.enum(VERDICTS),
    reason: z.string().trim().min(1).max(1000).describe('One or two sentences, which the Worker and people will read.'),
    evidence: z
      .array(
        z.object({
          step: z.int(),
          quote: z.string().max(1000).describe("A few words, copied exactly from that step's card."),
        }),
      )
      .min(1)
      .max(10),
  }),
  ({ verdict, reason, evidence }, cards: Card[]): Promise<Verdict> => {
    for (const { step, quote } of evidence) {
      const card = cards.find((each) => each.step === step);
      if (!card) throw new Refusal(`there is no step ${step} among the cards`);
      if (!normalise(quote) || !normalise(JSON.stringify(card)).includes(normalise(quote)))
        throw new Refusal(`step ${step} does not hold ${JSON.stringify(oneLine(quote, 100))}; copy the words exactly`);
    }
    return Promise.resolve({
      verdict,
      reason,
      evidence: evidence.map(({ step, quote }) => `Step ${step}: ${oneLine(quote, 200)}`),
    });
  },
);

async function digest(
  read: Slice<'triggers' | 'inbox' | 'settings'>,
  ticket: Ticket,
  steps: Step[],
  suspicion: Suspicion | null,
): Promise<Card[]> {
  const { id, mandate, parent, goal } = ticket;
  const settings = await read.settings.current();
  const view = { guests: isGuestTicket(ticket) };
  const followUps = (await read.inbox.requests(id, FOLLOW_UPS_SHOWN)).reverse();
  return [
    {
      kind: 'mandate',
      ticket: id,
      origin: mandate.origin,
      [parent ? 'itsPart' : 'goal']: goal,
      asked: triggerCard(settings, await read.triggers.get(mandate.trigger), CHARS.focus, view),
      followUps: followUps.map((trigger) => triggerCard(settings, trigger, CHARS.neighbour, view)),
      whyNow: suspicion ? WHY[suspicion] : 'It is its turn; nothing is suspected.',
    },
    ...steps.slice(-STEPS_SHOWN).map(stepCard),
  ];
}

async function askForVerdict(turn: Turn, cards: Card[]): Promise<Verdict> {
  turn.add({ role: 'user', cards });
  let reason = 'The model called no tool.';
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const dispatched = await dispatch(await turn.respond(), [verdictTool], cards);
    turn.add(...toolEntries(dispatched, () => 'Noted.'));
    const [first] = dispatched;
    if (first && 'result' in first) return first.result;
    if (first) reason = first.mistake;
    else turn.add({ role: 'user', cards: [{ kind: 'notice', text: 'Call verdict now.' }] });
  }
  return { verdict: 'unclear', reason, evidence: [] };
}

export async function review(
  { db, endpoint }: WatchdogDependencies,
  { ticket: id, suspicion }: DueReview,
): Promise<void> {
  const { read } = db;
  const at = new Date();
  const step = await read.health.steps(id);
  // A patrol may have asked for this review before the last review's verdict was stored.
  const [last] = await read.incidents.reviews(id, 1);
  if (last?.step === step) return;

  const settings = await read.settings.current();
  const ticket = await read.tickets.get(id);
  const root = await read.tickets.rootOf(ticket);
  const turn = await Turn.begin(
    db,
    {
      role: 'watchdog',
      conversation: reviewsOf(id),
      startsEmpty: true,
      account: accountOf(root),
      endpoint,
      system: systemPrompt('review', settings),
      tools: [verdictTool.definition],
      maxContextTokens: MAX_CONTEXT_TOKENS,
    },
    settings,
  );
  const cards = fitCards(await digest(read, ticket, await recentSteps(read, id), suspicion), turn.limitTokens * 0.7);
  const verdict = await askForVerdict(turn, cards).catch((error: unknown): Verdict | undefined =>
    error instanceof OverBudget
      ? undefined
      : { verdict: 'unclear', reason: assessFailure(error, reviewsOf(id)).problem.en, evidence: [] },
  );
  if (!verdict) return;
  // The reason can quote the Ticket, so it is kept in the store alone.
  log[verdict.verdict === 'unclear' ? 'warn' : 'info']({ verdict: verdict.verdict }, 'Reviewed a Worker');
  await db.transaction(async (tx) => {
    await turn.commit(tx);
    await tx.incidents.addReview({ ticket: id, step, suspicion, at, ...verdict });
  });
}
