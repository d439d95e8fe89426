/** Gathers a streamed answer. The SDK's own helper keeps only the last fragment of a provider's extra fields. */
import { z } from 'zod';
import type { CallTokens } from '../../domain/models/budgets.js';
import {
  type Answer,
  argumentText,
  callId,
  checkEnding,
  FAILED,
  figure,
  fragment,
  ifReadable,
  parseAnswerPart,
  textIn,
  withoutReasoning,
} from './answer.js';
import { Failure, refuseFailure } from './failure.js';
import type { RawCall } from './tool-calls.js';

const oneOrMany = <T>(each: z.ZodType<T>) => z.preprocess((given) => [given ?? []].flat(), z.array(each)).default([]);

const called = z.object({ name: fragment, arguments: argumentText });
const toolCallDelta = called.extend({
  index: figure,
  id: callId,
  function: called.nullish(),
  extra_content: z.unknown().optional(),
});

const reasoningDetail = z.looseObject({
  type: fragment,
  index: figure,
  text: fragment,
  summary: ifReadable(z.unknown()),
});
type ReasoningDetail = z.infer<typeof reasoningDetail>;

const delta = z.object({
  content: z.unknown().optional(),
  refusal: fragment,
  reasoning: fragment,
  reasoning_content: fragment,
  reasoning_details: ifReadable(z.array(reasoningDetail)),
  extra_content: ifReadable(z.object({ google: z.object({ thought: z.boolean() }) })),
  tool_calls: oneOrMany(toolCallDelta),
  function_call: called.nullish(),
});

const counts = z.object({
  prompt_tokens: figure,
  completion_tokens: figure,
  total_tokens: figure,
  prompt_cache_hit_tokens: figure,
  prompt_tokens_details: ifReadable(z.object({ cached_tokens: figure, cache_write_tokens: figure })),
  cost: figure,
  is_byok: ifReadable(z.boolean()),
});

const chunkSchema = z.object({
  choices: oneOrMany(
    z.object({
      delta: delta.nullish(),
      // A server that does not stream sends `message` in place of `delta`.
      message: ifReadable(delta),
      finish_reason: fragment,
      native_finish_reason: fragment,
      error: z.unknown().optional(),
    }),
  ),
  usage: ifReadable(counts),
});

type PartialCall = RawCall & { index?: number };

function addCallDelta(calls: PartialCall[], piece: z.infer<typeof toolCallDelta>): void {
  const { index, id, extra_content } = piece;
  const { name, arguments: args = '' } = piece.function ?? piece;
  let call = calls.findLast((each) => each.index === index);
  // Gemini gives every call the same index, or none; there a second name is what marks a new call.
  const repeatsItself = index !== undefined && (!id || id === call?.id) && name === call?.name;
  if (!call || (name && call.name && !repeatsItself)) calls.push((call = { index, id: '', name: '', arguments: '' }));
  call.id ||= id ?? '';
  call.name ||= name ?? '';
  call.arguments += args;
  call.extra ??= extra_content ?? undefined;
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole. */
function addReasoningDetail(details: ReasoningDetail[], piece: ReasoningDetail): void {
  const last = details.at(-1);
  const field = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) return void details.push(piece);
  const joined = textIn([last[field], piece[field]]);
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: joined });
}

function tokensOf(given: z.infer<typeof counts>): CallTokens | undefined {
  const {
    prompt_tokens: input,
    completion_tokens: output = 0,
    total_tokens: total = 0,
    prompt_tokens_details: cache,
  } = given;
  if (!input) return undefined;
  return {
    input,
    cached: cache?.cached_tokens ?? given.prompt_cache_hit_tokens ?? 0,
    written: cache?.cache_write_tokens,
    // Gemini and xAI charge for reasoning, but count it only in the total.
    output: Math.max(output, total - input),
    // With the person's own key behind it, OpenRouter's bill is only its fee.
    cost: given.is_byok ? undefined : given.cost,
  };
}

export async function gatherChat(chunks: AsyncIterable<unknown>): Promise<Answer> {
  const pieces: PartialCall[] = [];
  const details: ReasoningDetail[] = [];
  const reasoning: Record<string, string> = {};
  let written = '';
  let finish: string | undefined;
  let usage: CallTokens | undefined;

  for await (const raw of chunks) {
    refuseFailure(raw);
    const { choices, usage: counted } = parseAnswerPart(chunkSchema, raw);
    usage = (counted && tokensOf(counted)) ?? usage;
    const [choice] = choices;
    if (!choice) continue;
    if (choice.error) throw new Failure(choice.error);
    // A gateway may report a failure as the model's own reason, or close with "stop" after it.
    const reasons = [finish, choice.native_finish_reason, choice.finish_reason];
    finish = reasons.find((each) => each && FAILED.test(each)) ?? (finish || choice.finish_reason);

    const piece = choice.delta ?? (written || pieces.length > 0 ? undefined : choice.message);
    if (!piece) continue;
    if (!piece.extra_content?.google.thought) written += textIn(piece.content) + (piece.refusal ?? '');
    for (const field of ['reasoning', 'reasoning_content'] as const) {
      if (piece[field] !== undefined) reasoning[field] = (reasoning[field] ?? '') + piece[field];
    }
    piece.reasoning_details?.forEach((detail) => addReasoningDetail(details, detail));
    for (const call of piece.tool_calls) addCallDelta(pieces, call);
    if (piece.function_call && piece.tool_calls.length === 0) addCallDelta(pieces, piece.function_call);
  }

  const calls = pieces.filter(({ name, arguments: args }) => name || args);
  const content = withoutReasoning(written);
  return {
    content,
    calls,
    fields: {
      ...reasoning,
      ...(details.length > 0 && { reasoning_details: details }),
      // A model that reasons in its text does better when it gets that back.
      ...(content !== written && { content: written }),
    },
    ...checkEnding(finish, calls),
    usage,
  };
}
