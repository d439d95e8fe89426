import { expect, test } from '@jest/globals';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { FakeSlack } from '../support/slack.js';
import { type Guard, GUARDS } from './guards.js';
import { PARTS } from './plan.js';
import { describeRun } from './report.js';
import { runChaos, TOPOLOGIES } from './run.js';

const FULL = { triggers: 1000, tickets: 100, kills: 60 };
const SMALL = { triggers: 40, tickets: 5, kills: 3 };
const LONGEST_RUN_MS = 6 * 3_600_000;

const keyOf = <T extends object>(table: T) => z.enum(Object.keys(table) as (keyof T & string)[]);
const count = z.coerce.number().int().min(1).max(100_000).optional();
const schema = z
  .object({
    seed: z.coerce.number().int(),
    topology: keyOf(TOPOLOGIES),
    triggers: count,
    tickets: count,
    kills: count,
    parts: z.array(z.enum(PARTS)).optional(),
    without: keyOf(GUARDS).optional(),
    keep: z.boolean().optional(),
  })
  .refine(({ without, topology }) => !without || topology === 'embedded', 'guards are taken out of embedded runs only');

const flags = parseOrRefuse(schema, JSON.parse(process.env.CHAOS_FLAGS ?? '{}'));
const without: Guard | undefined = flags.without && GUARDS[flags.without];
const options = { ...(without ? SMALL : FULL), parts: without ? [without.against] : PARTS, ...flags, without };
const slack = await FakeSlack.start();
const tell = (line: string) => void process.stdout.write(`${line}\n`);

test(
  without ? `without the guard "${flags.without}", the checker objects` : 'the five properties hold',
  async () => {
    const outcome = await runChaos(options, slack, tell);
    tell(describeRun(options, outcome));
    const { violations, surprises, stuck } = outcome;
    const violated = [...new Set(violations.map(({ property }) => property))];
    if (without) expect(violated).toContain(without.keeps);
    else expect({ violated, surprises, stuck }).toEqual({ violated: [], surprises: [], stuck: false });
    // A run in which the kills missed has shown nothing.
    const kills = PARTS.reduce((sum, part) => sum + (outcome.landed[`kill -9 ${part}`] ?? 0), 0);
    if (!without) expect(kills).toBeGreaterThan(options.kills / 2);
  },
  LONGEST_RUN_MS,
);
