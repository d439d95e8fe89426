/** What the Router's model may decide, and what its decisions are carried out with. */
import { z } from 'zod';
import { Refusal } from '../../domain/errors.js';
import type { Text } from '../../domain/language.js';
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import type { Settings } from '../../domain/settings/settings.js';
import { oneLine } from '../../domain/text.js';
import { MAX_REPORT_CHARS } from '../../domain/tickets/reports.js';
import type { Transaction } from '../../store/database.js';
import type { Delivery } from '../../store/messages/deliveries.js';
import { fact } from '../memories.js';
import type { RouterTables } from './tables.js';

export const decisionSchema = z.object({
  trigger: z.string().describe('The trg_ id of a top-level card in the newest message.'),
  action: z.enum([
    'start',
    'attach',
    'stop',
    'reply',
    'ignore',
    'remember',
    'forget',
    'schedule',
    'cancel',
    'share',
    'hand_over',
    'pass',
  ]),
  goal: z.string().optional().describe('start, schedule: the task in a sentence or two, with its context.'),
  title: z.string().optional().describe('start: 2 to 6 words, in their language. attach: only if the task changes.'),
  note: z.string().optional().describe('attach, hand_over: context that the Worker lacks.'),
  machine: z.string().optional().describe('start: only if they name one, or the task needs a label.'),
  workspace: z.string().optional().describe('start: a workspace or repo, if there are several.'),
  workspaces: z.array(z.string()).max(20).optional().describe('start: if one task spans several.'),
  from: z.string().optional().describe('start: the branch or tkt_ to build on.'),
  ticket: z.string().optional().describe('The tkt_ id to act on, or that a reply is about.'),
  to: z.string().optional().describe('hand_over: a name.'),
  text: z.string().max(MAX_REPORT_CHARS).optional().describe('What to say to the person.'),
  covers: z.array(z.string()).max(20).optional().describe('reply: other reports that your text stands for too.'),
  policy: z.string().optional().describe('start, reply on a candidate: the policy that calls for it.'),
  why: z.string().optional().describe('On a candidate: your reason in a few words, for the record.'),
  fact: fact.optional().describe('remember: one sentence that stands on its own.'),
  shared: z.boolean().optional().describe('remember: said in private, but meant for the whole team.'),
  id: z.string().optional().describe('remember: the mem_ that it supersedes. forget: the mem_. cancel: the rtn_.'),
  reminder: z.string().optional().describe('schedule: what to remind them of, in place of a goal.'),
  at: z
    .string()
    .max(100)
    .optional()
    .describe('schedule, once: a local time such as 2027-01-31T15:00, or a delay such as 20m.'),
  cron: z
    .string()
    .max(200)
    .optional()
    .describe('schedule, repeating: five fields, in local time. L, 5L and MON#1 work.'),
  timezone: z
    .string()
    .max(100)
    .optional()
    .describe('schedule: an IANA zone, only if they name another than their own.'),
});
export type Decision = z.infer<typeof decisionSchema>;

/** The fields that each action reads, beside `trigger`, `action` and `why`. */
const FIELDS: Record<Decision['action'], (keyof Decision)[]> = {
  start: ['goal', 'title', 'machine', 'workspace', 'workspaces', 'from', 'policy', 'text'],
  attach: ['ticket', 'note', 'title', 'text'],
  stop: ['ticket', 'text'],
  reply: ['text', 'ticket', 'covers', 'policy'],
  ignore: [],
  remember: ['fact', 'shared', 'id', 'text'],
  forget: ['id', 'text'],
  schedule: ['goal', 'reminder', 'at', 'cron', 'timezone', 'text'],
  cancel: ['id', 'text'],
  share: ['ticket', 'shared'],
  hand_over: ['ticket', 'to', 'goal', 'note'],
  pass: [],
};

/** Tells the model which of the fields that it gave had no effect, or returns an empty text. */
export function describeIgnoredFields({ trigger, action, why, ...given }: Record<string, unknown> & Decision): string {
  const used: string[] = FIELDS[action];
  const ignored = Object.keys(given).filter((field) => [given[field]].flat().some(Boolean) && !used.includes(field));
  if (ignored.length === 0) return '';
  return `; ${oneLine(ignored.join(', '), 200)} was ignored, since ${action} takes ${used.join(', ') || 'no such field'}`;
}

/** A decision lacks a field. People may be shown the message. `fields`, any one of which would do, is for the model. */
export class Incomplete extends Refusal {
  constructor(
    words: Text,
    readonly fields: (keyof Decision)[],
  ) {
    super(words);
  }
}

/** A Trigger of the current batch, and how deciding on it has gone. */
export interface BatchItem {
  trigger: Delivery;
  done: Decision[];
  refused: Refusal[];
}

export interface DecisionContext {
  tx: Transaction<RouterTables>;
  settings: Settings;
  items: Map<string, BatchItem>;
}

/** Returns the outcome, for the Trigger's record. Throws a Refusal if the decision is not allowed. */
export type DecisionHandler = (context: DecisionContext, trigger: Trigger, decision: Decision) => Promise<Outcome>;
