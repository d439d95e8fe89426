/** What a run is asked to do. Everything that can be refused is refused here, before any instance starts. */
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { parseOrRefuse, Refusal } from '../../domain/errors.js';
import { parseSettings } from '../../domain/settings/settings.js';
import { parseYaml } from '../../domain/settings/yaml.js';
import { readText } from '../../runtime/user-files.js';
import { CASES, KINDS, SPLITS, TASKS } from './cases.js';

const IDS = [...CASES, ...TASKS].map(({ id }) => id);
const count = z.coerce.number().int().min(1).max(1000);

const schema = z.object({
  only: z.enum(['routing', 'coding']).optional(),
  split: z.enum(SPLITS).optional(),
  kind: z.array(z.enum(KINDS)).optional(),
  case: z.array(z.string().refine((id) => IDS.includes(id), 'no case or task in bench/eval has this id')).optional(),
  settings: z.string().optional(),
  out: z.string().default(() => join(tmpdir(), `super-agent-eval-${Date.now()}.jsonl`)),
  minutes: count,
  steps: count,
  selfCheck: z.boolean().optional(),
  report: z.string().optional(),
});
export type Flags = z.infer<typeof schema>;

export const parseFlags = (given: unknown): Flags => parseOrRefuse(schema, given);

/** Splits and kinds belong to routing cases, so naming one leaves the tasks out. */
export function select({ only, split, kind, case: ids }: Flags) {
  const named = ({ id }: { id: string }) => ids?.includes(id) ?? true;
  const cases = CASES.filter(
    (each) =>
      only !== 'coding' && named(each) && (!split || each.split === split) && (!kind || kind.includes(each.kind)),
  );
  const tasks = only === 'routing' || split || kind ? [] : TASKS.filter(named);
  if (cases.length + tasks.length === 0) throw new Refusal('These flags together leave no case and no task.');
  return { cases, tasks };
}

/** The rest of settings belongs to the cases. */
export function readSettings(file: string | undefined) {
  const yaml = file ? readText(file) : '{}';
  const section = z.looseObject({}).optional();
  return { given: parseYaml(z.strictObject({ models: section, prompts: section }), yaml), parsed: parseSettings(yaml) };
}
