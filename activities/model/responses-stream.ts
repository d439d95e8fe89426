/** Gathers a streamed answer of the Responses API, from its finished items. */
import { APIError } from 'openai';
import { z } from 'zod';
import { wellFormed } from '../../domain/text.js';
import type { ModelResponse } from '../../domain/transcript.js';
import { ModelError } from './errors.js';
import { toToolCall } from './tool-calls.js';

const text = z.string().nullish();

const item = z.object({
  type: z.string(),
  call_id: text,
  name: text,
  arguments: text,
  content: z.array(z.object({ text, refusal: text })).nullish(),
  phase: text,
  summary: z.array(z.unknown()).nullish(),
  encrypted_content: text,
});
type Item = z.infer<typeof item>;

const ending = z.object({
  output: z.array(item).nullish(),
  error: z.object({ code: text, message: text }).nullish(),
  incomplete_details: z.object({ reason: text }).nullish(),
  usage: z
    .object({
      input_tokens: z.number(),
      output_tokens: z.number(),
      input_tokens_details: z.object({ cached_tokens: z.number().nullish() }).nullish(),
    })
    .nullish(),
});

const event = z.object({
  type: z.string(),
  item: item.optional(),
  response: ending.optional(),
  code: text,
  message: text,
});

/** A failure inside a stream has no status, so it gets the one that it would have had outside. */
function failure({ code, message }: { code?: string | null; message?: string | null }): APIError {
  const status = /rate_limit/.test(code ?? '') ? 429 : /invalid|image/.test(code ?? '') ? 400 : 500;
  return new APIError(status, { code, message }, undefined, new Headers());
}

const textOf = ({ content }: Item) => wellFormed(content?.map((part) => part.text ?? part.refusal).join('') ?? '');

/** Without their ids, which the provider would look up among responses that it was told not to keep. */
function forReplay(each: Item): Record<string, unknown>[] {
  const { type, summary, encrypted_content, phase } = each;
  if (type === 'reasoning' && encrypted_content) return [{ type, summary: summary ?? [], encrypted_content }];
  return type === 'message' ? [{ role: 'assistant', content: textOf(each), ...(phase && { phase }) }] : [];
}

export async function gatherResponse(events: AsyncIterable<unknown>, model: string, usedIds: Set<string>) {
  const streamed: Item[] = [];
  let end: z.infer<typeof ending> | undefined;
  for await (const raw of events) {
    const { type, item: done, response, ...error } = event.parse(raw);
    if (type === 'error' || type === 'response.failed') throw failure(response?.error ?? error);
    if (type === 'response.output_item.done' && done) streamed.push(done);
    if (type === 'response.completed' || type === 'response.incomplete') end = response;
  }
  if (!end) throw new ModelError('broken', "The model's answer ended before it was complete.");
  const cut = end.incomplete_details?.reason;
  if (cut === 'content_filter') throw new ModelError('rejected', "The provider's content filter blocked the answer.");

  const output = end.output?.length ? end.output : streamed;
  const ofType = (wanted: string) => output.filter(({ type }) => type === wanted);
  const response: ModelResponse = {
    role: 'assistant',
    model,
    content: ofType('message').map(textOf).join('\n'),
    toolCalls: ofType('function_call').map((call) =>
      toToolCall({ id: call.call_id ?? '', name: call.name ?? '', arguments: call.arguments ?? '' }, usedIds),
    ),
    items: output.flatMap(forReplay),
    ...(cut && { cutOff: true }),
  };
  const { usage } = end;
  const cached = usage?.input_tokens_details?.cached_tokens ?? 0;
  return { response, usage: usage ? { input: usage.input_tokens, cached, output: usage.output_tokens } : undefined };
}
