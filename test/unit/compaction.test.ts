import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { chatRequest } from '../../activities/model/chat-request.js';
import { targetOf } from '../../activities/model/prompt.js';
import { compact } from '../../domain/models/compaction.js';
import { type Card, type Entry, estimateTokens } from '../../domain/models/transcript.js';
import { findViolation, type WireRequest } from '../support/conversation-rules.js';
import { check, prose } from '../support/property.js';

const TARGET = targetOf({
  baseUrl: 'http://127.0.0.1',
  model: 'm',
  variables: { baseUrl: 'URL', apiKey: 'KEY', model: 'MODEL' },
});
const STANDING = "Don't merge until I say so.";
const OPENING: Entry & { role: 'user' } = {
  role: 'user',
  cards: [
    { id: 'tkt_1', kind: 'mandate', trigger: 'trg_first' },
    { id: 'trg_first', kind: 'request', text: 'fix it' },
    { id: 'trg_standing', kind: 'request', text: STANDING },
    { id: 'mem_kept', kind: 'memory', text: 'We use pnpm.' },
  ],
};

const bounded = prose.map((text) => text.slice(0, 1500).toWellFormed());
const step = fc.record({
  thought: bounded,
  results: fc.array(bounded, { maxLength: 3 }),
  // Pasted logs, of which there can be any number.
  pasted: fc.option(fc.constant('log line\n'.repeat(200)), { freq: 2 }),
});

/** Plays the steps as the engine does, and yields what the model is shown before each call. */
function* play(steps: { thought: string; results: string[]; pasted: string | null }[], limitTokens: number) {
  let entries: Entry[] = [OPENING];
  for (const [n, { thought, results, pasted }] of steps.entries()) {
    const toolCalls = results.map((_, index) => ({ id: `call_${n}_${index}`, name: 'bash', arguments: '{}' }));
    const card: Card = pasted ? { id: `trg_${n}`, kind: 'request', text: pasted } : { kind: 'notice' };
    const news: Entry[] = [
      ...results.map((content, index): Entry => ({ role: 'tool', toolCall: `call_${n}_${index}`, content })),
      { role: 'user', cards: [card] },
    ];
    entries.push({ role: 'assistant', model: 'm', content: thought, toolCalls }, ...news);
    if (estimateTokens(entries) > limitTokens) {
      const { summary, tailStart } = compact(entries, {
        limitTokens,
        keepFrom: entries.length - news.length,
        tail: true,
      });
      entries = [summary, ...entries.slice(tailStart)];
    }
    yield { entries, news };
  }
}

const runs = [fc.array(step, { minLength: 60, maxLength: 90 }), fc.integer({ min: 10_000, max: 20_000 })] as const;

test('however long it runs, the context is within its limit, is one that providers accept, and ends with the news', () => {
  check(
    fc.property(...runs, (steps, limitTokens) => {
      for (const { entries, news } of play(steps, limitTokens)) {
        expect(estimateTokens(entries)).toBeLessThanOrEqual(limitTokens);
        expect(entries.slice(-news.length)).toEqual(news);
        const request = chatRequest(TARGET, { conversation: 'c', system: 's', tools: [], entries });
        expect(findViolation(request as unknown as WireRequest)).toBeUndefined();
      }
    }),
    25,
  );
});

test('the Mandate, a standing instruction and a memory outlast every compaction, word for word', () => {
  check(
    fc.property(...runs, (steps, limitTokens) => {
      const [first] = [...play(steps, limitTokens)].at(-1)!.entries;
      const [mandate, request, standing, memory] = OPENING.cards;
      const earlier = { kind: 'earlier', messages: expect.arrayContaining([standing]) };
      expect(first).toMatchObject({ cards: [mandate, request, memory, earlier] });
    }),
    25,
  );
});

test('a memory that was withdrawn does not come back', () => {
  const withdrawal: Entry = { role: 'user', cards: [{ id: 'mem_kept', kind: 'memory', withdrawn: 'forgotten' }] };
  const entries: Entry[] = [OPENING, withdrawal, { role: 'user', cards: [{ kind: 'notice' }] }];
  const { summary } = compact(entries, { limitTokens: 10_000, keepFrom: 2, tail: false });
  expect(JSON.stringify(summary)).not.toContain('pnpm');
});
