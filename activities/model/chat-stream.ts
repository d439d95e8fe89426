/** Gathers a streamed answer. The SDK's own helper keeps only the last fragment of a provider's extra fields. */
import { z } from 'zod';
import type { Tokens } from '../../domain/budgets.js';
import { wellFormed } from '../../domain/text.js';
import type { ModelResponse } from '../../domain/transcript.js';
import { ModelError } from './errors.js';
import { type RawCall, toToolCall } from './tool-calls.js';

const fragment = z.string().nullish();
const tokens = z.number().nullish();

const toolCallDelta = z.object({
  index: z.number().nullish(),
  id: fragment,
  function: z.object({ name: fragment, arguments: fragment }).nullish(),
  extra_content: z.unknown().optional(),
});

const reasoningDetail = z.looseObject({
  type: fragment,
  index: z.number().nullish(),
  text: fragment,
  summary: fragment,
});
type ReasoningDetail = z.infer<typeof reasoningDetail>;

const delta = z.object({
  content: fragment,
  refusal: fragment,
  reasoning: fragment,
  reasoning_content: fragment,
  reasoning_details: z.array(reasoningDetail).nullish(),
  tool_calls: z.array(toolCallDelta).nullish(),
});

const chunkSchema = z.object({
  choices: z.array(z.object({ delta: delta.nullish(), finish_reason: fragment })).nullish(),
  usage: z
    .object({
      prompt_tokens: tokens,
      completion_tokens: tokens,
      prompt_cache_hit_tokens: tokens,
      prompt_tokens_details: z.object({ cached_tokens: tokens }).nullish(),
    })
    .nullish(),
});

const FAILED_FINISHES = ['error', 'aborted', 'insufficient_system_resource'];

type PartialCall = RawCall & { index?: number | null };

function addCallDelta(
  calls: PartialCall[],
  { index, id, function: fn, extra_content }: z.infer<typeof toolCallDelta>,
): void {
  let call = calls.findLast((each) => (each.index ?? null) === (index ?? null));
  // Gemini gives every call the same index, or none; there a second name is what marks a new call.
  const repeatsItself = typeof index === 'number' && (!id || id === call?.id);
  if (!call || (fn?.name && call.name && !repeatsItself))
    calls.push((call = { index, id: '', name: '', arguments: '' }));
  call.id ||= id ?? '';
  call.name ||= fn?.name ?? '';
  call.arguments += fn?.arguments ?? '';
  call.extra ??= extra_content;
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole. */
function addReasoningDetail(details: ReasoningDetail[], piece: ReasoningDetail): void {
  const last = details.at(-1);
  const field = piece.type === 'reasoning.text' ? 'text' : piece.type === 'reasoning.summary' ? 'summary' : undefined;
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) return void details.push(piece);
  const joined = (last[field] ?? '') + (piece[field] ?? '');
  Object.assign(last, Object.fromEntries(Object.entries(piece).filter(([, value]) => value)), { [field]: joined });
}

export async function gatherChat(chunks: AsyncIterable<unknown>, model: string, usedIds: Set<string>) {
  const calls: PartialCall[] = [];
  const details: ReasoningDetail[] = [];
  const reasoning: Record<string, string> = {};
  let content = '';
  let finish: string | undefined;
  let usage: Tokens | undefined;

  for await (const raw of chunks) {
    const { choices, usage: counts } = chunkSchema.parse(raw);
    if (counts?.prompt_tokens) {
      const cached = counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? 0;
      usage = { input: counts.prompt_tokens, cached, output: counts.completion_tokens ?? 0 };
    }
    finish = choices?.[0]?.finish_reason || finish;
    const piece = choices?.[0]?.delta;
    if (!piece) continue;
    content += (piece.content ?? '') + (piece.refusal ?? '');
    for (const field of ['reasoning', 'reasoning_content'] as const) {
      if (typeof piece[field] === 'string') reasoning[field] = (reasoning[field] ?? '') + piece[field];
    }
    piece.reasoning_details?.forEach((detail) => addReasoningDetail(details, detail));
    piece.tool_calls?.forEach((call) => addCallDelta(calls, call));
  }

  // A stream that is cut can end without any error.
  if (!finish) throw new ModelError('broken', "The model's answer ended before it was complete.");
  if (FAILED_FINISHES.includes(finish)) throw new ModelError('broken', `The model's provider gave up (${finish}).`);
  if (finish === 'content_filter')
    throw new ModelError('rejected', "The provider's content filter blocked the answer.");

  const response: ModelResponse = {
    role: 'assistant',
    model,
    content: wellFormed(content),
    toolCalls: calls.map((call) => toToolCall(call, usedIds)),
    fields: { ...reasoning, ...(details.length > 0 && { reasoning_details: details }) },
    ...(finish === 'length' && { cutOff: true }),
  };
  return { response, usage };
}
