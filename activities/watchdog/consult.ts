/** An owner's question to the Watchdog. It needs neither the Router nor any other Temporal worker. */
import { inEach, inLanguage, joinLines, verbatim, type Words } from '../../domain/language.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { OverBudget, usedUp } from '../../domain/models/budgets.js';
import { fitCards } from '../../domain/models/card-budget.js';
import type { Card } from '../../domain/models/transcript.js';
import { readerOfAudience } from '../../domain/people/access.js';
import { excerpt } from '../../domain/text.js';
import { MAX_REPORT_CHARS } from '../../domain/tickets/reports.js';
import { textOf } from '../../domain/watchdog/announcements.js';
import { consultationOf, WATCHDOG } from '../../domain/watchdog/incidents.js';
import type { Store } from '../../store/database.js';
import { CHARS, machineCard, messageCard, minute, triggerCard } from '../cards.js';
import { systemPrompt } from '../conversation/prompts.js';
import { assessFailure } from '../conversation/failures.js';
import { dispatch, type Tool, toolEntries } from '../conversation/tools.js';
import { Turn } from '../conversation/turn.js';
import { recall } from '../recall/index.js';
import type { Lookup } from '../recall/lookup.js';
import type { WatchdogDependencies } from './dependencies.js';
import { incidentCard, inspectTool, listTool, type WatchdogLookup } from './inspect.js';
import { changeTool, offer, settingsTool, type Tuning } from './tuning.js';

const MAX_CONTEXT_TOKENS = 60_000;
const MAX_RESPONSES = 10;
/** The share of the context that the answers to one response's look-ups may take. */
const LOOKUP_SHARE = 0.1;
const INCIDENTS_SHOWN = 10;
const NEIGHBOURS = 3;

const TOOLS: Tool<WatchdogLookup & Tuning, string>[] = [inspectTool, listTool, recall, settingsTool, changeTool];

async function openingCards(
  { tx: read, reader, settings }: Lookup & { tx: Store },
  question: Trigger,
): Promise<Card[]> {
  const patrolledAt = await read.incidents.patrolledAt();
  const incidents = await read.incidents.list({ state: 'open', limit: INCIDENTS_SHOWN });
  const before = await read.messages.before({ reader, thread: question.thread }, question.position, NEIGHBOURS);
  return [
    {
      kind: 'health',
      now: minute(new Date()),
      lastPatrol: patrolledAt && minute(patrolledAt),
      openIncidents: incidents.map((incident) => incidentCard(incident, reader)),
      openTickets: await read.tickets.countOpen(reader),
      machines: (await read.machines.list()).slice(0, INCIDENTS_SHOWN).map((each) => machineCard(settings, each)),
    },
    {
      ...triggerCard(settings, question, CHARS.opened),
      before: before.map((message) => messageCard(settings, message, CHARS.neighbour)),
    },
  ];
}

/** Lets the model look things up until it answers in words. Returns undefined if it never does. */
async function askModel(
  { db, temporal }: WatchdogDependencies,
  turn: Turn,
  question: Trigger,
  tuning: Tuning,
): Promise<string | undefined> {
  const lookup = { tx: db.read, settings: await db.read.settings.current(), reader: readerOfAudience([question]) };
  turn.add({
    role: 'user',
    cards: fitCards(await openingCards(lookup, question), turn.limitTokens * LOOKUP_SHARE * 2),
  });
  for (let left = MAX_RESPONSES; left > 0; left--) {
    if (left === 1) turn.add({ role: 'user', cards: [{ kind: 'notice', text: 'Answer now, with what you have.' }] });
    const response = await turn.respond();
    if (response.toolCalls.length === 0) return excerpt(response.content.trim(), MAX_REPORT_CHARS) || undefined;
    const recallTokens = (turn.limitTokens * LOOKUP_SHARE) / response.toolCalls.length;
    turn.add(
      ...toolEntries(
        await dispatch(response, TOOLS, { ...lookup, temporal, space: db.space, recallTokens, ...tuning }),
      ),
    );
  }
  return undefined;
}

/** Answers without the model, which may be the very thing that is broken. */
async function answerByCode(read: Store, problem: Words): Promise<Words> {
  const incidents = await read.incidents.list({ state: 'open', limit: INCIDENTS_SHOWN });
  const lines = incidents.map((each) => inEach((language) => `- ${each.id}: ${inLanguage(textOf(each), language)}`));
  return joinLines([
    { en: `I could not look into that. ${problem.en}`, zh: `我没能去查这件事。${problem.zh}` },
    lines.length > 0
      ? { en: 'These incidents are open:', zh: '这些事件还没有解除：' }
      : { en: 'No incident is open.', zh: '目前没有未解除的事件。' },
    ...lines,
  ]);
}

export async function consult(dependencies: WatchdogDependencies): Promise<boolean> {
  const { db, endpoint } = dependencies;
  const [question] = await db.read.deliveries.pending(WATCHDOG, 1);
  if (!question) return false;
  const conversation = consultationOf(question.thread);
  const settings = await db.read.settings.current();
  const yaml = await db.read.ownSettings.text();
  const draft = { before: yaml, after: yaml };
  const turn = await Turn.begin(
    db,
    {
      role: 'watchdog',
      conversation,
      account: { speculative: false },
      endpoint,
      system: systemPrompt('watchdog', settings),
      tools: TOOLS.map(({ definition }) => definition),
      maxContextTokens: MAX_CONTEXT_TOKENS,
    },
    settings,
  );

  let problem = { en: 'The model gave no answer; ask in another way.', zh: '模型没有给出回答，请换个问法。' };
  const answer = await askModel(dependencies, turn, question, { draft }).catch((error: unknown) => {
    problem = error instanceof OverBudget ? usedUp(error.overrun) : assessFailure(error, conversation).problem;
  });
  await db.transaction(async (tx) => {
    if ((await tx.deliveries.take(WATCHDOG, [question])).length === 0) return;
    if (answer) await turn.commit(tx);
    await tx.outbox.say(question, answer ? verbatim(answer) : await answerByCode(tx, problem));
    if (answer && draft.after !== draft.before) await offer(tx, question.thread, draft);
    await tx.triggers.record(
      question.id,
      answer ? { kind: 'answered' } : { kind: 'answered', byCode: true, problem: problem.en },
    );
  });
  return (await db.read.deliveries.pending(WATCHDOG, 1)).length > 0;
}
