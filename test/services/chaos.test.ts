/** A short run of `npm run chaos`, in which each part is killed once. */
import { expect, test } from '@jest/globals';
import { PARTS } from '../chaos/plan.js';
import { runChaos } from '../chaos/run.js';
import { FakeSlack } from '../support/slack.js';

const slack = await FakeSlack.start();

test('on PostgreSQL, with two APIs and two Temporal workers, the five properties hold in two spaces under faults', async () => {
  const told: string[] = [];
  const size = { triggers: 80, tickets: 10, kills: PARTS.length };
  const { violations, surprises, stuck, landed } = await runChaos(
    // This seed's plan has none of the long waits: a slow Slack, an outage of the model, or a pause for all work to end.
    { seed: 9, topology: 'postgres', parts: PARTS, ...size },
    slack,
    (line) => told.push(line),
  );
  // What was killed when is the first thing to know about a failure.
  if (stuck || violations.length + surprises.length > 0) console.error(told.join('\n'));
  expect({ violations, surprises, stuck }).toEqual({ violations: [], surprises: [], stuck: false });
  expect(Object.keys(landed)).toEqual(
    expect.arrayContaining([
      ...PARTS.map((part) => `kill -9 ${part}`),
      ...['model error', 'model stall', 'model stream cut', 'duplicate delivery', 'slack answer lost'],
    ]),
  );
}, 400_000);
