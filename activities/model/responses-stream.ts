/** Gathers a streamed answer of the Responses API, from its finished items. */
import { z } from 'zod';
import { wellFormed } from '../../domain/text.js';
import {
  type Answer,
  argumentText,
  callId,
  checkEnding,
  figure,
  fragment,
  ifReadable,
  parseAnswerPart,
  textIn,
  withoutReasoning,
} from './answer.js';
import { Failure, refuseFailure } from './failure.js';

const item = z.object({
  type: fragment,
  call_id: callId,
  name: fragment,
  arguments: argumentText,
  content: z.unknown().optional(),
  phase: fragment,
  summary: ifReadable(z.array(z.unknown())),
  encrypted_content: fragment,
});
type Item = z.infer<typeof item>;

const ending = z.object({
  status: fragment,
  output: z.array(item).nullish(),
  error: z.unknown().optional(),
  incomplete_details: ifReadable(z.object({ reason: fragment })),
  usage: ifReadable(
    z.object({
      input_tokens: z.number(),
      output_tokens: z.number(),
      input_tokens_details: ifReadable(z.object({ cached_tokens: figure, cache_write_tokens: figure })),
    }),
  ),
});

const event = z.object({ type: fragment, object: fragment, item: item.nullish(), response: ending.nullish() });

const textOf = ({ content }: Item) => wellFormed(textIn(content));

/** Items are kept without their ids, which the provider would look up among responses that it was told not to store. */
function forReplay(each: Item): Record<string, unknown>[] {
  const { type, summary, encrypted_content, phase } = each;
  if (type === 'reasoning' && encrypted_content) return [{ type, summary: summary ?? [], encrypted_content }];
  return type === 'message' ? [{ role: 'assistant', content: textOf(each), ...(phase && { phase }) }] : [];
}

export async function gatherResponse(events: AsyncIterable<unknown>): Promise<Answer> {
  const streamed: Item[] = [];
  let end: z.infer<typeof ending> | undefined;
  for await (const raw of events) {
    refuseFailure(raw);
    const { type, object, item: done, response } = parseAnswerPart(event, raw);
    if (type === 'response.output_item.done' && done) streamed.push(done);
    const [, status] = /^response\.(completed|done|incomplete|failed|cancelled)$/.exec(type ?? '') ?? [];
    if (status) end = { ...response, status: response?.status ?? status };
    // A server that does not stream sends the response itself.
    if (object === 'response') end = parseAnswerPart(ending, raw);
    if (end?.error) throw new Failure(end.error);
  }

  const output = end?.output?.length ? end.output : streamed;
  const ofType = (wanted: string) => output.filter(({ type }) => type === wanted);
  const calls = ofType('function_call').map((call) => ({
    id: call.call_id ?? '',
    name: call.name ?? '',
    arguments: call.arguments ?? '',
  }));
  const { input_tokens: input, output_tokens: produced = 0, input_tokens_details: cache } = end?.usage ?? {};
  return {
    content: withoutReasoning(ofType('message').map(textOf).join('\n')),
    calls,
    items: output.flatMap(forReplay),
    ...checkEnding(end?.incomplete_details?.reason ?? end?.status, calls),
    usage: input
      ? { input, cached: cache?.cached_tokens ?? 0, written: cache?.cache_write_tokens, output: produced }
      : undefined,
  };
}
