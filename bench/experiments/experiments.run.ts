import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from '@jest/globals';
import pMap from 'p-map';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { runAblation } from './ablation.js';
import { minutesAt, runAtRate } from './batching.js';
import { plots } from './plots.js';
import { describe } from './report.js';
import { ARMS, grouped, requireAlike, type Run, SCRIPTED, store, stored, titleOf } from './results.js';

const RATES = { batching: [1, 10, 40, 400, 4000], flood: [400, 4000] };
/** From here on a run takes the processor, and would disturb others. */
const HEAVY_RATE = 1000;
const LONGEST_MS = 24 * 3_600_000;

const positive = z.coerce.number().positive();
const schema = z
  .object({
    only: z.array(z.enum([...ARMS, 'batching', 'flood'])).optional(),
    seeds: z.array(z.coerce.number().int()).default([1, 2, 3, 4, 5]),
    scale: positive.max(1),
    rates: z.array(positive.max(10_000)).optional(),
    minutes: positive.max(60).optional(),
    parallel: positive.int().max(20),
    endpoint: z.url({ protocol: /^https?$/ }).optional(),
    model: z.string().min(1).optional(),
    results: z.string(),
    report: z.boolean().optional(),
  })
  .refine(({ endpoint, model }) => !endpoint === !model, '--endpoint and --model go together');

const flags = parseOrRefuse(schema, JSON.parse(process.env.EXPERIMENT_FLAGS ?? '{}'));
const endpoint = flags.endpoint
  ? { url: flags.endpoint, model: flags.model!, key: process.env.OPENAI_API_KEY }
  : undefined;
const isWanted = (name: Run['name']) => !flags.report && (flags.only?.includes(name) ?? true);
const tell = (line: string) => void process.stdout.write(`${line}\n`);

// Seed by seed, so that whatever else the machine or the endpoint is doing falls on all arms alike.
const ablations = flags.seeds.flatMap((seed) =>
  ARMS.filter(isWanted).map((arm) => () => runAblation(arm, seed, flags.scale, endpoint)),
);
const atRates = (heavy: boolean) =>
  (['batching', 'flood'] as const)
    .filter(isWanted)
    .flatMap((name) =>
      (flags.rates ?? RATES[name])
        .filter((rate) => rate >= HEAVY_RATE === heavy)
        .map(
          (rate) => () =>
            runAtRate({ name, rate, minutes: flags.minutes ?? minutesAt(rate) }, flags.seeds[0]!, endpoint),
        ),
    );

async function runAndStore(start: () => Promise<Run>): Promise<void> {
  const run = await start();
  store(flags.results, run);
  tell(`Stored ${titleOf(run)}.`);
}

// Like a benchmark, it fails only if it cannot measure. The report says which targets were missed.
test(
  'the experiments',
  async () => {
    if (!flags.report)
      requireAlike(stored(flags.results), flags.model ?? SCRIPTED, ablations.length > 0 ? flags.scale : undefined);
    await pMap([...ablations, ...atRates(false)], runAndStore, { concurrency: flags.parallel, stopOnError: false });
    await pMap(atRates(true), runAndStore, { concurrency: 1, stopOnError: false });

    const runs = grouped(stored(flags.results));
    tell(`\n${describe(runs)}`);
    for (const [name, svg] of Object.entries(plots(runs))) {
      writeFileSync(join(flags.results, name), svg);
      tell(`Drew ${join(flags.results, name)}.`);
    }
  },
  LONGEST_MS,
);
