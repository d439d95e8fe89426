/** The demo's stand-in for a model. It knows one story; everything around it is the real system. */
import type { Card } from '../../domain/transcript.js';

export const LINES = {
  fix: 'the date test fails, please fix it',
  soak: 'also, run the long soak test',
  status: 'what is going on?',
  steer: 'mention months in the commit message',
};

export interface Seen {
  /** Of all user messages, and of the newest. */
  cards: Card[];
  newest: Card[];
  toolResults: string[];
}

export type Move = { name: string; arguments: object } | undefined;

function decide(card: Card, board: Card | undefined): object {
  const trigger = card.id;
  if (card.kind === 'report') return { trigger, action: 'reply' };
  if (card.text === LINES.fix) return { trigger, action: 'start', goal: 'Fix the failing date test', text: 'On it.' };
  if (card.text === LINES.soak)
    return { trigger, action: 'start', goal: 'Run the soak test', text: 'Started, beside the date fix.' };
  if (card.text !== LINES.status) {
    return {
      trigger,
      action: 'reply',
      text: 'This demo has a scripted model that knows only its own story. Start without --demo to use a real one.',
    };
  }
  const open = (board?.open as Card[]).map(({ goal, status }) => `${String(goal)} (${String(status)})`);
  return { trigger, action: 'reply', text: open.length > 0 ? `Open now: ${open.join('; ')}.` : 'Nothing is open.' };
}

export function routerMove({ newest }: Seen): Move {
  const board = newest.find(({ kind }) => kind === 'board');
  return {
    name: 'route',
    arguments: { decisions: newest.filter(({ id }) => id?.startsWith('trg_')).map((card) => decide(card, board)) },
  };
}

const bash = (command: string): Move => ({ name: 'bash', arguments: { command } });
const report = (status: string, text: string): Move => ({ name: 'report', arguments: { status, text } });

export function workerMove({ cards, toolResults }: Seen): Move {
  const heard = (line: string) => cards.some(({ text }) => text === line);
  if (heard(LINES.soak)) return toolResults.length === 0 ? bash('sleep 600') : undefined;

  // The pause stands for a slow test suite, and leaves time to steer.
  if (toolResults.length === 0) return bash('sleep 6; node --test');
  const testsRan = toolResults[0]?.startsWith('Exit code') || cards.some(({ kind }) => kind === 'job');
  if (!testsRan) return undefined;
  const subject = heard(LINES.steer) ? 'Count months from one' : 'Fix the date test';
  switch (toolResults.length) {
    case 1:
      return {
        name: 'edit',
        arguments: { path: 'date.js', edits: [{ old: 'getUTCMonth()', new: 'getUTCMonth() + 1' }] },
      };
    case 2:
      return bash(`node --test && git commit --all --message '${subject}'`);
    case 3:
      if (toolResults[2]?.startsWith('Job') && cards.filter(({ kind }) => kind === 'job').length < 2) return undefined;
      return [toolResults[2], cards.at(-1)?.result].some((result) => String(result).startsWith('Exit code 0'))
        ? report('done', `Fixed: formatDate counted months from zero. The test passes, and the commit is "${subject}".`)
        : report('failed', 'The test still fails after the scripted fix.');
    default:
      return report('done', 'The script has nothing more for this Ticket.');
  }
}
