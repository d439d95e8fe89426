/**
 * What the model answers. It goes by the request alone, as a real one must: asked the same again, it orders the same
 * command and gives the same reply again, and only the product can keep that from happening twice.
 */
import type { Card } from '../../domain/models/transcript.js';
import { type Ask, bash, type Move, report, route, tool } from '../support/model.js';
import type { Commands } from './commands.js';
import { type Story, storyIn, WORDS } from './workload.js';

const wordsOf = ({ text }: Card) => String(text).replace('@super-agent ', '');

function decide(card: Card): object {
  const words = wordsOf(card);
  if (card.kind !== 'request') return { action: card.kind === 'report' ? 'reply' : 'ignore' };
  if (words.startsWith('Work on')) return { action: 'start', goal: words, text: WORDS.taken(storyIn(words)!) };
  const [ticket] = (card.tickets ?? []) as Card[];
  return ticket ? { action: 'attach', ticket: ticket.id } : { action: 'reply', text: WORDS.answer(words) };
}

/** The result of the call that had this argument, if there was one. */
function resultOf({ body: { messages } }: Ask, argument: string): string | undefined {
  const call = messages
    .flatMap(({ tool_calls: calls = [] }) => calls)
    .find((each) => each.function.arguments.includes(JSON.stringify(argument)));
  return call && messages.find(({ tool_call_id: id }) => id === call.id)!.content;
}

function work(ask: Ask, story: Story, commands: Commands): Move | string {
  const cards = ask.allCards;
  const requests = cards.filter(({ kind }) => kind === 'request');
  for (const request of requests.filter((card) => wordsOf(card).startsWith('Tell me'))) {
    const text = WORDS.answer(wordsOf(request));
    if (!resultOf(ask, text)) return tool('report', { status: 'answer', text, to: request.id });
  }

  for (const [index, command] of story.commands.entries()) {
    if (story.kind === 'question' && index === 1 && !requests.some((card) => wordsOf(card).startsWith('Go on'))) {
      const question = WORDS.question(story.name);
      return resultOf(ask, question) ? 'Waiting.' : report('question', question);
    }
    const first = resultOf(ask, commands.text(command));
    if (!first) return bash(commands.text(command));
    const job = /^Job (job_\w+) started/.exec(first)?.[1];
    const result = job ? (cards.find(({ id }) => id === job)?.result as string | undefined) : first;
    if (!result) return 'Waiting.';
    if (!result.startsWith('Exit code 0')) return report('failed', `${command.name} went wrong: ${result}`);
  }
  const result = WORDS.result(story.name);
  return resultOf(ask, result) ? 'Nothing more.' : report('done', result);
}

/** Every Worker here is getting somewhere. */
function verdict(ask: Ask): Move {
  const { step } = ask.allCards.findLast((card) => card.step !== undefined)!;
  return tool('verdict', { verdict: 'progressing', reason: 'It goes on.', evidence: [{ step, quote: String(step) }] });
}

export function answerTo(ask: Ask, stories: Map<string, Story>, commands: Commands): Move | string {
  if (ask.speaker === 'router') return route(...ask.triggers.map((card) => ({ trigger: card.id, ...decide(card) })));
  if (ask.speaker === 'review') return verdict(ask);
  if (ask.speaker === 'watchdog') return `${WORDS.lookedInto} see to it: ${wordsOf(ask.cards.at(-1)!)}`;
  const { goal } = ask.allCards.find(({ kind }) => kind === 'mandate')!;
  return work(ask, stories.get(storyIn(String(goal))!)!, commands);
}
