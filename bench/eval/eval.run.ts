import { test } from '@jest/globals';
import { callModel } from '../../activities/model/client.js';
import { ModelError } from '../../activities/model/errors.js';
import { Refusal } from '../../domain/errors.js';
import { profileOf, type Settings } from '../../domain/settings/settings.js';
import { type Endpoint, endpointsOf } from '../../runtime/endpoints.js';
import { loadEnvironment } from '../../runtime/environment.js';
import { FakeSlack } from '../../test/support/slack.js';
import { runTask } from './coding.js';
import { type Flags, parseFlags, readSettings, select } from './flags.js';
import { SCRIPTED, type Trial } from './instance.js';
import { describeResults } from './report.js';
import { addResult, readResults, type Result } from './results.js';
import { runCase } from './routing.js';
import { score } from './score.js';

const LONGEST_RUN_MS = 7 * 86_400_000;

const slack = await FakeSlack.start();
const tell = (line: string) => void process.stdout.write(`${line}\n`);

/** A wrong address, key or name would otherwise look like a model that decides nothing. */
async function requireAnswer(endpoint: Endpoint, settings: Settings): Promise<void> {
  if (!endpoint.model)
    throw new Refusal('There is no model to evaluate. Set SUPER_AGENT_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY.');
  await callModel(
    endpoint,
    {
      conversation: 'eval',
      system: 'Answer with one word.',
      tools: [],
      entries: [{ role: 'user', cards: [{ kind: 'request', text: 'Are you there?' }] }],
      profile: profileOf(settings, endpoint.model),
    },
    { idleTimeoutMs: settings.models.idleTimeout, signal: new AbortController().signal },
  );
}

async function evaluate(flags: Flags): Promise<void> {
  const { cases, tasks } = select(flags);
  const settings = readSettings(flags.settings);
  const earlier = readResults(flags.out);
  const endpoints = flags.selfCheck ? undefined : endpointsOf(loadEnvironment());
  const wrong: string[] = [];

  /** Runs those that the file does not hold yet. */
  async function runEach<Item extends { id: string }, Outcome extends Result>(
    type: Outcome['type'],
    items: Item[],
    run: (item: Item, trial: Trial) => Promise<Outcome>,
    judge: (item: Item, outcome: Outcome) => [right: boolean, why: string],
  ): Promise<void> {
    const endpoint = endpoints?.[type === 'case' ? 'router' : 'worker'];
    const left = items.filter(({ id }) => !earlier.some((each) => each.type === type && each.id === id));
    if (left.length === 0) return;
    if (endpoint) await requireAnswer(endpoint, settings.parsed);
    const other = earlier.find((each) => each.type === type && each.model !== (endpoint?.model ?? SCRIPTED));
    if (other) throw new Refusal(`${flags.out} holds results of the model "${other.model}". Name another with --out.`);

    const trial = { endpoint, settings: settings.given, patienceMs: flags.minutes * 60_000, steps: flags.steps };
    for (const [index, item] of left.entries()) {
      const outcome = await run(item, trial);
      addResult(flags.out, outcome);
      const [right, why] = judge(item, outcome);
      if (!right) wrong.push(item.id);
      tell(`${type} ${index + 1}/${left.length} ${right ? 'right' : 'WRONG'} ${item.id}: ${why}`);
    }
  }

  tell(`Results go to ${flags.out}. To go on after an interruption, name it with --out.`);
  await runEach(
    'case',
    cases,
    (each, trial) => runCase(each, trial, slack),
    (each, seen) => [score(each, seen).right, seen.effects.join(' + ') || (seen.decided ? 'ignore' : 'no decision')],
  );
  await runEach('task', tasks, runTask, (_, { delivered, solved, ending }) => [
    delivered,
    solved && !delivered ? `${ending}, solved but not delivered` : ending,
  ]);
  tell(`\n${describeResults(readResults(flags.out))}`);
  if (flags.selfCheck && wrong.length > 0) throw new Refusal(`Right answers were scored as wrong: ${wrong.join(', ')}`);
}

function report(file: string): void {
  const results = readResults(file);
  if (results.length === 0) throw new Refusal(`There are no results in ${file}.`);
  tell(describeResults(results));
}

test(
  'the evaluation runs to its end',
  async () => {
    try {
      const flags = parseFlags(JSON.parse(process.env.EVAL_FLAGS ?? '{}'));
      if (flags.report) report(flags.report);
      else await evaluate(flags);
    } catch (error) {
      // Jest would bury the remedy under a stack and a piece of source.
      if (error instanceof Refusal || error instanceof ModelError) error.stack = error.message;
      throw error;
    }
  },
  LONGEST_RUN_MS,
);
