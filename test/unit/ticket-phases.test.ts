import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { answersOf, type Loop, NEW_LOOP } from '../../domain/tickets/loop.js';
import { hasEnded, isAwaitingPeople, pauseOf, type Phase } from '../../domain/tickets/phase.js';
import { type TicketEvent, type TicketState, transition } from '../../domain/tickets/transition.js';
import { WATCHDOG } from '../../domain/watchdog/incidents.js';
import { check } from '../support/property.js';

const ada = { id: 'per_ada', name: 'Ada' };
const bo = { id: 'per_bo', name: 'Bo' };
const watchdog = { id: WATCHDOG, name: WATCHDOG };
const answer = { status: 'waiting', for: 'answer' } as const;

const PHASES = {
  queued: { status: 'queued' },
  working: { status: 'working' },
  answer,
  review: { status: 'waiting', for: 'review' },
  machine: { status: 'waiting', for: 'machine' },
  approval: { status: 'waiting', for: 'approval' },
  budget: { status: 'waiting', for: 'budget', period: 'day' },
  paused: { status: 'waiting', for: 'resume', by: ada.id },
  pausedIdle: { status: 'waiting', for: 'resume', by: ada.id, idle: answer },
  byWatchdog: { status: 'waiting', for: 'resume', by: WATCHDOG },
  takenOver: { status: 'waiting', for: 'resume', by: ada.id, takeover: { by: ada.id, at: 'noon' } },
  done: { status: 'done' },
  failed: { status: 'failed' },
  stopped: { status: 'stopped' },
  dropped: { status: 'dropped' },
} satisfies Record<string, Phase>;

type Name = keyof typeof PHASES;
const NAMES = Object.keys(PHASES) as Name[];
const OPEN = NAMES.filter((name) => !hasEnded(PHASES[name].status));
const all = (from: Name[], to: Name | Phase) => Object.fromEntries(from.map((name) => [name, to]));
const WOKEN = all(['answer', 'review', 'machine', 'approval', 'done', 'failed', 'dropped'], 'queued');
const BUSY: Name[] = ['queued', 'working', 'machine', 'approval', 'budget'];
const mark = { tree: 'a'.repeat(40) };

/** For each event, where it leads from each phase. In any other phase it changes nothing. */
const TABLE: [string, TicketEvent, Partial<Record<Name, Name | Phase>>][] = [
  ['a slot', { type: 'granted' }, { queued: 'working' }],
  ['a request', { type: 'message', request: true }, { ...WOKEN, pausedIdle: 'paused', byWatchdog: 'queued' }],
  ['an overheard message', { type: 'message', request: false }, { ...WOKEN, pausedIdle: 'paused' }],
  ['a word from its parent', { type: 'told' }, all(['answer', 'review'], 'working')],
  ['an obstacle', { type: 'blocked', by: 'machine' }, all(['working', 'machine', 'approval'], 'machine')],
  ['the end of an obstacle', { type: 'unblocked' }, all(['machine', 'approval'], 'queued')],
  ['a spent budget', { type: 'overBudget', period: 'day' }, { working: 'budget' }],
  ['a fresh budget', { type: 'funded' }, { budget: 'queued' }],
  ['a question', { type: 'awaitsPeople', for: 'answer', unread: false }, { working: 'answer' }],
  ['a question with a message unread', { type: 'awaitsPeople', for: 'answer', unread: true }, {}],
  ['a pull request', { type: 'awaitsPeople', for: 'review', unread: false }, { working: 'review' }],
  ['a stop', { type: 'ended', status: 'stopped' }, all(OPEN, 'stopped')],
  [
    'a pause',
    { type: 'paused', by: ada },
    {
      ...all([...BUSY, 'byWatchdog'], 'paused'),
      answer: 'pausedIdle',
      review: { ...PHASES.paused, idle: PHASES.review },
    },
  ],
  [
    "the Watchdog's pause",
    { type: 'paused', by: watchdog },
    {
      ...all([...BUSY, 'answer', 'review', 'paused'], 'byWatchdog'),
      pausedIdle: { ...PHASES.byWatchdog, idle: answer },
    },
  ],
  [
    'a take-over',
    { type: 'takenOver', by: ada, at: 'noon' },
    {
      ...all([...BUSY, 'paused', 'byWatchdog'], 'takenOver'),
      ...all(['answer', 'pausedIdle'], { ...PHASES.takenOver, idle: answer }),
      review: { ...PHASES.takenOver, idle: PHASES.review },
    },
  ],
  [
    "the clone's state",
    { type: 'marked', at: 'noon', mark },
    { takenOver: { ...PHASES.takenOver, takeover: { ...PHASES.takenOver.takeover, mark } } },
  ],
  ["an earlier take-over's state", { type: 'marked', at: 'dawn', mark }, {}],
  ['a resume', { type: 'resumed' }, { ...all(['paused', 'byWatchdog', 'takenOver'], 'queued'), pausedIdle: 'answer' }],
  [
    'a hand-back with a note',
    { type: 'resumed', news: { kind: 'takeover' }, needsWorker: true },
    all(['paused', 'pausedIdle', 'byWatchdog', 'takenOver'], 'queued'),
  ],
  ['a retry', { type: 'retried', by: bo, mandate: 'trg_1' }, all(['failed', 'stopped'], 'queued')],
  ['a reopened pull request', { type: 'reopened' }, { dropped: 'review' }],
];

const begun: Loop = {
  ...NEW_LOOP,
  turn: { state: 'calling', answers: [{ toolCall: 'c1', text: 'Reported.', closes: true }] },
};
const after = (state: TicketState, ...events: TicketEvent[]) =>
  events.reduce((now, event) => transition(now, event) ?? now, state);

test.each(TABLE)('%s', (_name, event, moves) => {
  const phaseOf = (to?: Name | Phase) => (typeof to === 'string' ? PHASES[to] : to);
  expect(
    Object.fromEntries(NAMES.map((name) => [name, transition({ phase: PHASES[name], loop: begun }, event)?.phase])),
  ).toEqual(Object.fromEntries(NAMES.map((name) => [name, phaseOf(moves[name])])));
});

test('a message during the pause of a waiting Ticket wakes its Worker at the resume, which can then go back to waiting', () => {
  const { phase, loop } = after(
    { phase: answer, loop: begun },
    { type: 'paused', by: ada },
    { type: 'message', request: false },
    { type: 'resumed' },
  );
  expect([phase, loop.woken]).toEqual([PHASES.queued, { from: answer, unanswered: [] }]);
});

test('a take-over and a retry withdraw a report that has not been filed', () => {
  const loop: Loop = {
    ...begun,
    turn: { state: 'closing', answers: answersOf(begun), report: { status: 'done', text: 'All done.' } },
  };
  for (const events of [
    [{ type: 'takenOver', by: ada, at: 'noon' }],
    [
      { type: 'ended', status: 'stopped' },
      { type: 'retried', by: bo, mandate: 'trg_1' },
    ],
  ] satisfies TicketEvent[][]) {
    expect(after({ phase: PHASES.working, loop }, ...events).loop.turn).toEqual({
      state: 'calling',
      answers: [{ toolCall: 'c1', text: expect.stringMatching(/^Not filed, because/) }],
    });
  }
});

describe('whatever has happened before', () => {
  const event = fc.constantFrom<TicketEvent>(
    ...TABLE.map(([, each]) => each),
    { type: 'paused', by: bo },
    { type: 'ended', status: 'done' },
    { type: 'ended', status: 'dropped' },
  );
  const state = fc
    .tuple(fc.constantFrom<Phase>(...Object.values(PHASES)), fc.array(event, { maxLength: 12 }))
    .map(([phase, events]) => after({ phase, loop: begun }, ...events));
  const always = (holds: (before: TicketState, next: TicketEvent) => void) =>
    check(fc.property(state, event, holds), 2000);

  test("a person's pause and resume leave a Ticket that waits for people exactly as it was", () =>
    always((before) => {
      fc.pre(isAwaitingPeople(before.phase));
      expect(after(before, { type: 'paused', by: ada }, { type: 'paused', by: bo }, { type: 'resumed' })).toEqual(
        before,
      );
    }));

  test('a stopped Ticket stays so until it is retried, and every open one can be stopped', () =>
    always((before, next) => {
      const stopped = after(before, { type: 'ended', status: 'stopped' });
      expect(stopped.phase.status).toBe(hasEnded(before.phase.status) ? before.phase.status : 'stopped');
      if (stopped.phase.status === 'stopped' && next.type !== 'retried')
        expect(transition(stopped, next)).toBeUndefined();
    }));

  test("only a resume or the Ticket's end undoes a person's pause", () =>
    always((before, next) => {
      const by = pauseOf(before.phase)?.by;
      if (by && by !== WATCHDOG && next.type !== 'resumed' && next.type !== 'ended')
        expect(pauseOf(after(before, next).phase)).toBeDefined();
    }));

  test('a Ticket gets to work only through a slot, or as a subagent', () =>
    always((before, next) => {
      if (transition(before, next)?.phase.status === 'working') expect(['granted', 'told']).toContain(next.type);
    }));

  test('no event loses news or the answer to a tool call, changes its input, or makes what JSON would not keep', () =>
    always((before, next) => {
      const copy = JSON.stringify(before);
      const now = after(before, next);
      expect(JSON.stringify(before)).toBe(copy);
      expect(now.loop.news.slice(0, before.loop.news.length)).toEqual(before.loop.news);
      expect(answersOf(now.loop).map(({ toolCall }) => toolCall)).toEqual(['c1']);
      expect(JSON.parse(JSON.stringify(now))).toEqual(now);
    }));
});
