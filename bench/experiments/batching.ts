/** One run at a rate: of requests, or of candidates with a few requests among them. */
import pMap from 'p-map';
import type { TriggerView } from '../../test/support/agent.js';
import type { RateRun } from './results.js';
import { type Endpoint, type Posted, Stage } from './stage.js';
import { flood, questions } from './workload.js';

/** A minute. */
const REQUESTS_IN_FLOOD = 20;
/** After the last message, for the Router to catch up while the clock still runs. */
const GRACE_MS = 45_000;
const DRAIN_MS = 600_000;

/** Long enough for a dozen Triggers at the lowest rate, and short where they come faster than any model decides. */
export const minutesAt = (rate: number) => (rate < 10 ? 12 : rate < 100 ? 5 : rate < 1000 ? 2 : 1);

function unseen({ proxy }: Stage, posted: Posted[]): Posted[] {
  const seen = new Set(proxy.calls.flatMap(({ triggers }) => triggers.map(({ id }) => id)));
  return posted.filter(({ trigger }) => !seen.has(trigger));
}

/** By the instance's own records. */
async function countUndecided({ agent }: Stage, posted: Posted[]): Promise<number> {
  const decided = new Set<string>();
  for (let after: string | null = ''; after !== null;) {
    const page: { items: TriggerView[]; next: string | null } = await agent.api(
      'GET',
      `/triggers?limit=1000${after && `&after=${after}`}`,
    );
    for (const { id, outcome } of page.items) if (/(replied|ignored)( \(.*\))?$/.test(outcome)) decided.add(id);
    after = page.next;
  }
  return posted.filter(({ trigger }) => !decided.has(trigger)).length;
}

/** Only a script can be hurried through a backlog that would take a model an hour. */
async function countLost(stage: Stage, posted: Posted[]): Promise<number | undefined> {
  if (!stage.script) return undefined;
  stage.script.hurried = true;
  await stage.waitFor(
    async () => unseen(stage, posted).length === 0 && (await countUndecided(stage, posted)) === 0,
    DRAIN_MS,
  );
  return countUndecided(stage, posted);
}

export function runAtRate(
  { name, rate, minutes }: Pick<RateRun, 'name' | 'rate' | 'minutes'>,
  seed: number,
  endpoint?: Endpoint,
): Promise<RateRun> {
  const messages =
    name === 'flood'
      ? [...flood(seed, rate, minutes), ...questions(seed, REQUESTS_IN_FLOOD, minutes)]
      : questions(seed, rate, minutes);

  return Stage.use({ endpoint }, async (stage) => {
    const posted = await stage.play(messages);
    const backlog = unseen(stage, posted).length;
    const asked = posted.filter(({ message }) => message.addressed);
    await stage.waitFor(() => unseen(stage, asked).length === 0, GRACE_MS);

    const calls = [...stage.proxy.calls];
    const waiting = new Set(unseen(stage, asked));
    const lost = await countLost(stage, posted);
    const requests = await pMap(
      asked.filter((post) => !waiting.has(post)),
      async ({ trigger, thread, sent }) => {
        await stage.agent.allSaid(thread);
        return { trigger, sent, said: await stage.said(thread) };
      },
      { concurrency: 1 },
    );
    const intakeMs = posted.map(({ sent, acknowledged }) => acknowledged - sent);
    const counts = { requestsSent: asked.length, backlog, lost };
    return { name, rate, minutes, intakeMs, requests, ...counts, ...stage.observed(), calls };
  });
}
