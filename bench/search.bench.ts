import { expect, test } from '@jest/globals';
import { useAgent } from '../test/support/agent.js';
import { addHistory, chatter } from '../test/support/history.js';
import { printTimings } from './report.js';

const agent = useAgent();

const MESSAGES = 100_000;
const QUERIES = 400;

test(`search among ${MESSAGES} messages`, async () => {
  await addHistory(agent, MESSAGES);
  // Queries are drawn like the messages, so they are full of the common words that cost most.
  const next = chatter(2);
  const millis = [];
  let answered = 0;
  for (let run = 0; run < QUERIES; run++) {
    const query = next()
      .split(' ')
      .slice(0, 1 + (run % 8))
      .join(' ')
      .slice(0, 60);
    const began = performance.now();
    const hits = await agent.list(`/search?limit=12&q=${encodeURIComponent(query)}`);
    millis.push(performance.now() - began);
    if (hits.length > 0) answered++;
  }
  expect(answered).toBeGreaterThan(QUERIES * 0.95);
  printTimings(`Search, ${MESSAGES} messages`, millis);
}, 1_200_000);
