/** What a Router for each context gains and costs. The model is the experiments' script, with a hosted model's latency. */
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import type { Agent, Said } from '../test/support/agent.js';
import { until } from '../test/support/wait.js';
import { latencyMs, Script } from './experiments/script.js';
import { flood } from './flood.js';
import { askAll, listing, nameOf, numberFrom, PATIENCE_MS, range, useOrganisations } from './organisation.js';
import { memoryByPart, memoryOfServer, processorByPart, profiled, since, total } from './parts.js';
import { percentile, print, printRow } from './report.js';

const newOrganisation = useOrganisations();

/** Two full batches. */
const BACKLOG = 40;
const ROUTERS = 8;

const BYSTANDERS = 4;
const ASKS_EACH = 8;
const FLOOD = { perSecond: 50, seconds: 24 };

const IDLE_PEOPLE = 1000;
/** People write in waves of this many, each after the one before has had its answers. */
const WAVE = 50;
const WARM_UP_WAVES = 2;
/** Long enough for sweeps and a patrol, and for the processes to collect their garbage. */
const IDLE_MS = 30_000;
const PATROLLED = { watchdog: { every: '20s' } };

const verdict = (isMet: boolean) => (isMet ? 'met' : '**missed**');
const seconds = (millis: number) => `${(millis / 1000).toFixed(2)} s`;

async function hurrying(script: Script, work: () => Promise<unknown>): Promise<void> {
  script.hurried = true;
  await work();
  script.hurried = false;
}

test(
  'eight Routers',
  async () => {
    const { agent } = await newOrganisation(WAVE);
    await hurrying(new Script(agent.model), () => askAll(agent, range(2 * ROUTERS, ROUTERS + 1)));
    async function perMinute(people: number[]): Promise<number> {
      const requests = range(BACKLOG).flatMap(() => people);
      return (
        (requests.length / (await profiled('request', requests.length, agent, () => askAll(agent, requests)))) * 60_000
      );
    }
    const [one, eight] = [await perMinute([ROUTERS]), await perMinute(range(ROUTERS))];
    const result = `${(eight / one).toFixed(1)} times: ${Math.round(eight)} against ${Math.round(one)} a minute`;
    printRow('Requests that eight busy Routers decide, over one', '6.5 times', result, verdict(eight / one >= 6.5));
  },
  PATIENCE_MS,
);

/** The p95 from a request to its reply, for people who each ask one after another. The first asks before the team. */
async function bystandersP95(agent: Agent, round: string): Promise<number> {
  const latencies = range(BYSTANDERS).map(async (person) => {
    await sleep((person * latencyMs(1)) / BYSTANDERS);
    const own = [];
    for (const n of range(ASKS_EACH)) {
      const where = person === 0 ? { thread: `${round}-${n}` } : {};
      const began = Date.now();
      const { thread } = await agent.say(`What is due in week ${n}?`, { author: nameOf(person), ...where });
      await sleep(latencyMs(1));
      const reply = await until('the reply', async () =>
        (await agent.list<Said & { at: string }>(`/threads/${thread}/messages`)).find(({ from }) => from === 'agent'),
      );
      expect(reply.text).toContain('short answer');
      own.push(Date.parse(reply.at) - began);
    }
    return own;
  });
  return percentile((await Promise.all(latencies)).flat(), 0.95);
}

test(
  'a flood and a stalled model',
  async () => {
    const { agent } = await newOrganisation(WAVE);
    await hurrying(new Script(agent.model), () => askAll(agent, range(WAVE / 2)));
    const quiet = await bystandersP95(agent, 'quiet');
    function compare(measure: string, p95: number): void {
      const rise = (p95 / quiet - 1) * 100;
      const result = `${rise < 0 ? '−' : '+'}${Math.abs(rise).toFixed(1)}%: ${seconds(p95)} against ${seconds(quiet)}`;
      printRow(measure, 'under +20%', result, verdict(rise < 20));
    }

    const answer = agent.model.intercept!;
    let stalls = 0;
    agent.model.intercept = (ask) =>
      ask.triggers.some(({ text }) => text === 'Never answered.') ? void stalls++ : answer(ask);
    await agent.say('Never answered.', { author: nameOf(BYSTANDERS) });
    await until('the stall', () => stalls);
    compare("Others' p95 while the model stalls in one context", await bystandersP95(agent, 'stalled'));

    const inOneChat = { author: nameOf(BYSTANDERS + 1), thread: undefined, addressed: true };
    const [p95] = await Promise.all([
      bystandersP95(agent, 'flooded'),
      profiled('second of the flood', FLOOD.seconds, agent, () =>
        flood(agent, FLOOD.perSecond, FLOOD.seconds, inOneChat),
      ),
    ]);
    compare(`Others' p95 while one context gets ${FLOOD.perSecond} requests a second`, p95);
  },
  PATIENCE_MS,
);

test(
  'idle people',
  async () => {
    const { agent, postgres } = await newOrganisation(WAVE);
    new Script(agent.model).hurried = true;
    const routersEnded = () =>
      until("the people's Routers to end", async () => {
        const query = "WorkflowType = 'router' AND ExecutionStatus = 'Running' AND WorkflowId != 'router'";
        return (await agent.temporal.workflow.count(query)).count === 0;
      });
    const memory = () => memoryByPart(agent).set('postgres', memoryOfServer(postgres.pid()));

    await agent.configure(PATROLLED);
    // A process grows with its first work, whoever that is for.
    for (let wave = 0; wave < WARM_UP_WAVES; wave++) await askAll(agent, range(WAVE));
    await routersEnded();
    await sleep(IDLE_MS);
    const before = memory();

    await agent.configure({ ...listing(WAVE + IDLE_PEOPLE), ...PATROLLED });
    for (let first = WAVE; first <= IDLE_PEOPLE; first += WAVE) await askAll(agent, range(WAVE, first));
    await routersEnded();
    expect(await numberFrom(agent, 'SELECT count(DISTINCT chat) FROM triggers')).toBe(WAVE + IDLE_PEOPLE);

    const [callsBefore, processorBefore] = [agent.model.keysSeen.length, processorByPart(agent)];
    await sleep(IDLE_MS);
    const calls = agent.model.keysSeen.length - callsBefore;
    const processor = total(since(processorBefore, processorByPart(agent)));
    const after = memory();
    const growth = since(before, after);
    const withTemporal = total(growth) - growth.get('postgres')!;
    const own = withTemporal - growth.get('temporal')!;

    const megabytes = (size: number) => `${Math.round(size)} MB`.replace('-', '−');
    printRow(`Model calls for 1,000 idle people, in ${IDLE_MS / 1000} s`, '0', String(calls), verdict(calls === 0));
    printRow("Memory that they add to Super-agent's parts", '50 MB', megabytes(own), verdict(own < 50));
    printRow("The same with Temporal's dev server", '50 MB', megabytes(withTemporal), verdict(withTemporal < 50));
    printRow(
      'Processor time meanwhile, with Temporal',
      '',
      `${((100 * processor) / IDLE_MS).toFixed(1)}% of a core`,
      '',
    );
    print(
      'Memory by part',
      [...after].map(([part, size]) => `${part} ${megabytes(before.get(part) ?? 0)} to ${megabytes(size)}`).join(', '),
    );
  },
  PATIENCE_MS,
);
