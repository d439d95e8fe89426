/** What the three APIs' answers have in common: how they end, and text that may have reasoning in it. */
import { z } from 'zod';
import type { CallTokens } from '../../domain/models/budgets.js';
import { oneLine } from '../../domain/text.js';
import type { ModelResponse } from '../../domain/models/transcript.js';
import { ModelError, Overflow } from './errors.js';
import type { RawCall } from './tool-calls.js';

export interface Answer extends Pick<ModelResponse, 'content' | 'cutOff' | 'fields' | 'items' | 'blocks'> {
  calls: RawCall[];
  usage?: CallTokens;
}

/** For a field on which no answer depends: whatever cannot be read counts as absent. */
export const ifReadable = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
export const fragment = ifReadable(z.string());
export const figure = ifReadable(
  z.union([z.number(), z.string().min(1).transform(Number)]).pipe(z.number().nonnegative()),
);
export const callId = ifReadable(z.union([z.string(), z.number().transform(String)]));
/** Some servers send the arguments as an object, and not as its text. */
export const argumentText = z
  .unknown()
  .transform((given) => (typeof given === 'string' ? given : given === null ? '' : JSON.stringify(given)))
  .optional();

export function parseAnswerPart<T>(schema: z.ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const place = error.issues[0]!.path.join('.') || 'its start';
  throw new ModelError('broken', `The model's answer cannot be read at ${place}; check the profile's api in settings.`);
}

const WHOLE =
  /^(stop(_sequence|ped)?|tool_(calls?|use)|function_call|end(_turn|_of_\w+)?|eos(_token)?|completed?|finish(ed)?|done|normal)$/i;
const CUT_OFF = /^(length|model_length|max_(output_|completion_)?tokens)$/i;
const FILTERED = /^(content_filter|safety|sensitive|recitation|prohibited_content|blocklist|spii|refusal|guardrail)/i;
export const FAILED = /error|abort|fail|malformed|timeout|cancel|insufficient|pause_turn/i;

/**
 * Throws unless the answer can be used, and says whether it ran into the output limit. Text that ends for an unknown
 * reason may be half a sentence, whereas a tool call shows by its JSON whether it is whole.
 */
export function checkEnding(reason: string | undefined, calls: RawCall[], explanation?: string): { cutOff?: true } {
  // A stream that is cut can end without any error.
  if (!reason) throw new ModelError('broken', "The model's answer ended before it was complete.");
  const said = oneLine([reason, ...(explanation ? [explanation] : [])].join(': '), 300);
  if (CUT_OFF.test(reason)) return { cutOff: true };
  if (FILTERED.test(reason))
    throw new ModelError('rejected', `The provider's content filter blocked the answer (${said}).`);
  if (/context_window/.test(reason))
    throw new Overflow(`The model ran out of context; set models.window in settings to its context size (${said}).`);
  if (WHOLE.test(reason) || (calls.length > 0 && !FAILED.test(reason))) return {};
  throw new ModelError('broken', `The model's provider gave up (${said}).`);
}

const TAGS = 'think|thinking|thought|reasoning|seed:think|mm:think';
const OPENING = String.raw`<(?:${TAGS})>|\[THINK\]|◁think▷|<\|channel\|?>(?:analysis|thought)`;
const CLOSING = String.raw`</(?:${TAGS})>|\[/THINK\]|◁/think▷|<channel\|>|<\|channel\|>final<\|message\|>`;
const MARKS = new RegExp(`(?<opening>${OPENING})|(?<closing>${CLOSING})`, 'gi');

/**
 * Removes the reasoning that a server without a parser for it leaves in the text, between tags. The opening tag is
 * missing if it was part of the prompt, and the closing one if the answer was cut off. Tags inside `code` are kept.
 */
export function withoutReasoning(content: string): string {
  let kept = '';
  let from = 0;
  let opened: number | undefined;
  for (const { 0: mark, index, groups } of content.matchAll(MARKS)) {
    if (opened === undefined && content.slice(from, index).split('`').length % 2 === 0) continue;
    if (groups!.opening) opened ??= index;
    else if (opened !== undefined || from === 0) {
      kept += content.slice(from, opened ?? 0);
      [from, opened] = [index + mark.length, undefined];
    }
  }
  const startsLine = opened !== undefined && /(^|\n)[ \t]*$/.test(content.slice(from, opened));
  return from === 0 && !startsLine ? content : (kept + content.slice(from, startsLine ? opened : undefined)).trim();
}

const LEADING = new RegExp(String.raw`^\s*(?:${OPENING})[^]*?(?:${CLOSING})\s*`, 'i');

/** Removes reasoning only from the start of a text for people. Tags further on are more likely the text's subject. */
export const withoutLeadingReasoning = (text: string): string => text.replace(LEADING, '');

const part = z.object({ type: fragment, text: fragment, refusal: fragment, thought: ifReadable(z.boolean()) });

/** The text for people in a content that is a string, a part or a list of either. Parts of other types are left out. */
export function textIn(content: unknown): string {
  if (typeof content === 'string' || typeof content === 'number') return String(content);
  if (Array.isArray(content)) return content.map(textIn).join('');
  const { type = 'text', text, refusal, thought } = part.safeParse(content).data ?? {};
  return /^(text|output_text|text_delta|refusal)$/.test(type) && !thought ? (text ?? refusal ?? '') : '';
}
