/** Every case and task has an instance of its own, so that none can leave anything to the next. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelResponse } from '../../domain/models/transcript.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { Agent, type Options } from '../../test/support/agent.js';
import { withSql } from '../../test/support/history.js';
import type { Spent } from './results.js';

export interface Trial {
  /** Without one, a script gives the right answers: that is the self-check. */
  endpoint?: Endpoint;
  /** The `models` and `prompts` of settings. */
  settings: object;
  patienceMs: number;
  /** Model calls for one coding task. */
  steps: number;
}

export const SCRIPTED = 'scripted';
/** A local model needs the processor more. */
const POLL_MS = 1000;

export async function withInstance<T>(options: Options, use: (agent: Agent) => Promise<T>): Promise<T> {
  const agent = await new Agent(options).prepare();
  try {
    return await use(await agent.start());
  } finally {
    await agent.close();
  }
}

export function variablesFor(name: 'ROUTER_FALLBACK' | 'WORKER', endpoint?: Endpoint): Options['env'] {
  return {
    [`SUPER_AGENT_${name}_BASE_URL`]: endpoint?.baseUrl,
    [`SUPER_AGENT_${name}_API_KEY`]: endpoint?.apiKey,
    [`SUPER_AGENT_${name}_MODEL`]: endpoint?.model,
  };
}

/** By the instance's own account, and without what the script answered. */
async function spentBy(agent: Agent): Promise<Spent> {
  const sums = { input: 'input_tokens', cached: 'cached_tokens', output: 'output_tokens', cost: 'cost' };
  const columns = Object.entries(sums).map(([name, column]) => `coalesce(sum(${column}), 0)::float8 AS ${name}`);
  const query = `SELECT count(*)::int AS calls, ${columns.join()} FROM usage WHERE model <> '${SCRIPTED}'`;
  return (await withSql<Spent>(agent, query))[0]!;
}

async function answersIn(agent: Agent): Promise<string[]> {
  const rows = await withSql<{ entry: ModelResponse }>(
    agent,
    `SELECT entry FROM entries WHERE entry->>'role' = 'assistant' AND entry->>'model' <> '${SCRIPTED}' ORDER BY at, seq`,
  );
  return rows.map(({ entry: { content, toolCalls } }) => {
    const calls = toolCalls.map((call) => `${call.name}(${call.malformed ?? call.arguments})`);
    return [content, ...calls].join(' ').trim().replaceAll(process.env.TEST_ROOT!, '…');
  });
}

export async function accountOf(agent: Agent, { endpoint }: Trial) {
  return { model: endpoint?.model ?? SCRIPTED, spent: await spentBy(agent), answers: await answersIn(agent) };
}

/** False if time runs out first. A provider's outage says nothing of its model's judgement, so that ends the run. */
export async function whileAnswering(agent: Agent, trial: Trial, isOver: () => Promise<boolean>): Promise<boolean> {
  const lasting = `SELECT problem FROM outages WHERE model NOT LIKE '${SCRIPTED} at %' AND "failedAt" > since + interval '30 s'`;
  for (const began = Date.now(); Date.now() - began < trial.patienceMs; await sleep(POLL_MS)) {
    if (await isOver()) return true;
    const [outage] = await withSql<{ problem: string }>(agent, lasting);
    if (outage) throw new Error(outage.problem);
  }
  return false;
}
