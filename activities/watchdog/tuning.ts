/** The Watchdog's model drafts a change of settings. Code shows it as a diff, and only an owner's "apply" makes it. */
import { structuredPatch } from 'diff';
import { isSeq } from 'yaml';
import { z } from 'zod';
import { messageOf, Refusal } from '../../domain/errors.js';
import { renderCards } from '../../domain/models/transcript.js';
import { openYaml, readYaml } from '../../domain/settings/yaml-document.js';
import { visible } from '../../domain/text.js';
import { APPLY_LABEL, offerChange } from '../../domain/watchdog/change-texts.js';
import { tune } from '../../domain/watchdog/tuning.js';
import type { Slice } from '../../store/database.js';
import { SHIPPED } from '../conversation/prompts.js';
import { defineTool } from '../conversation/tools.js';

export interface Tuning {
  /** The space's own part of the settings, as it was when the question was taken up, and with the changes so far. */
  draft: { before: string; after: string };
}

/** A longer document is mostly a list of hundreds of people, which would fill the model's context. */
const MAX_SHOWN_CHARS = 50_000;

function shownSettings(yaml: string): string {
  const people = yaml.length > MAX_SHOWN_CHARS && openYaml(yaml, { stored: true }).document.get('people');
  if (!isSeq(people)) return yaml;
  const [from, to] = people.range!;
  const text = yaml.replace(/\r\n?/g, '\n');
  return `${text.slice(0, from)}(${people.items.length} people, left out)\n${text.slice(to)}`;
}

export const settingsTool = defineTool(
  'settings',
  'Show the settings, with the changes that you have drafted so far.',
  z.object({
    prompt: z
      .enum(Object.keys(SHIPPED) as (keyof typeof SHIPPED)[])
      .optional()
      .describe('Also show this shipped prompt.'),
  }),
  ({ prompt }, { draft }: Tuning) =>
    Promise.resolve(
      renderCards([{ kind: 'settings', yaml: shownSettings(draft.after), shipped: prompt && SHIPPED[prompt] }]),
    ),
);

function parseValue(yaml: string): unknown {
  try {
    return readYaml(yaml);
  } catch (error) {
    throw new Refusal(`the value is not YAML (${messageOf(error)})`);
  }
}

export const changeTool = defineTool(
  'change',
  'Draft a change of prompts, rules or policies. It takes effect only when the owner, who is shown the diff, says "apply".',
  z.object({
    path: z
      .string()
      .max(200)
      .describe('Such as prompts.router.add, rules.0 or policies.1.mode. Positions count from 0.'),
    action: z.enum(['set', 'insert', 'remove']).describe('insert: into a list, before that position.'),
    // `min(0)` says that an empty text is a value here, and not a field that was left out.
    text: z.string().min(0).max(32_000).optional().describe('The value, if it is text.'),
    yaml: z.string().max(32_000).optional().describe('Any other value, such as { channel: slack, admit: ignore }.'),
  }),
  ({ path, action, text, yaml }, { draft }: Tuning) => {
    draft.after = tune(draft.after, { path, action, value: yaml === undefined ? text : parseValue(yaml) });
    return Promise.resolve(
      'Drafted, and valid. The diff is added to your answer; do not repeat it, and do not say that it is in effect.',
    );
  },
);

/** Stores the draft, and shows it. */
export async function offer(
  tx: Slice<'proposals' | 'outbox'>,
  thread: string,
  { before, after }: Tuning['draft'],
): Promise<void> {
  const id = await tx.proposals.add(thread, before, after);
  const { hunks } = structuredPatch('', '', before, after, '', '', { context: 2 });
  const lines = hunks.flatMap((hunk) => [
    `@@ line ${hunk.newStart} @@`,
    ...hunk.lines.filter((line) => !line.startsWith('\\')).map(visible),
  ]);
  await tx.outbox.say(thread, offerChange(id, lines), { buttons: [{ label: APPLY_LABEL, says: `apply ${id}` }] });
}
