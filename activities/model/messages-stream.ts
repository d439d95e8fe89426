/** Gathers a streamed answer of the Messages API. The SDK's own helper would mend arguments that were cut off. */
import { z } from 'zod';
import type { CallTokens } from '../../domain/models/budgets.js';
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
  withoutReasoning,
} from './answer.js';
import { refuseFailure } from './failure.js';

const GROWING = ['text', 'thinking', 'signature', 'partial_json'] as const;
const growing = z.object({ text: fragment, thinking: fragment, signature: fragment, partial_json: fragment });

const block = growing.extend({ type: fragment, id: callId, name: fragment, input: argumentText, data: fragment });
type Block = z.infer<typeof block>;

const counts = z.object({
  input_tokens: figure,
  cache_creation_input_tokens: figure,
  cache_read_input_tokens: figure,
  output_tokens: figure,
});
type Counts = z.infer<typeof counts>;

const ending = z.object({ stop_reason: fragment, stop_details: ifReadable(z.object({ explanation: fragment })) });
const message = ending.extend({ content: z.array(block).nullish(), usage: ifReadable(counts) });

const event = z.object({
  type: fragment,
  index: figure,
  message: message.nullish(),
  content_block: block.nullish(),
  delta: growing.extend(ending.shape).nullish(),
  usage: ifReadable(counts),
});

/** Thinking that was cut off before its signature cannot be sent back. */
function forReplay(
  { type, text = '', thinking = '', signature = '', data }: Block,
  cutOff = false,
): Record<string, unknown>[] {
  if (type === 'thinking') return signature || !cutOff ? [{ type, thinking, signature }] : [];
  if (type === 'redacted_thinking') return [{ type, data }];
  if (type === 'text') return [{ type, text: wellFormed(text) }];
  return type === 'tool_use' ? [{ type }] : [];
}

/** Here `input_tokens` leaves out what was read from the cache or written to it. */
function tokensOf(counted: Counts): CallTokens | undefined {
  const {
    input_tokens: fresh = 0,
    cache_creation_input_tokens: written = 0,
    cache_read_input_tokens: cached = 0,
  } = counted;
  const input = fresh + written + cached;
  return input > 0 ? { input, cached, written, output: counted.output_tokens ?? 0 } : undefined;
}

export async function gatherMessage(events: AsyncIterable<unknown>): Promise<Answer> {
  const byIndex = new Map<number | undefined, Block>();
  const counted: Counts = {};
  let end: z.infer<typeof ending> = {};

  for await (const raw of events) {
    refuseFailure(raw);
    const { type, index, content_block: begun, delta, usage, message: opening } = parseAnswerPart(event, raw);
    // A server that does not stream sends the message itself.
    const whole = type === 'message' ? parseAnswerPart(message, raw) : opening;
    whole?.content?.forEach((each, place) => byIndex.set(place, each));
    if (begun) byIndex.set(index, begun);
    const current = type === 'content_block_delta' && byIndex.get(index);
    for (const field of GROWING) {
      if (current && delta?.[field]) current[field] = (current[field] ?? '') + delta[field];
    }
    end = [delta, whole].find((each) => each?.stop_reason) ?? end;
    // Later counts are totals, and leave out what has not changed.
    Object.assign(counted, Object.fromEntries(Object.entries(usage ?? whole?.usage ?? {}).filter(([, each]) => each)));
  }

  const blocks = [...byIndex.values()];
  const ofType = (wanted: string) => blocks.filter(({ type }) => type === wanted);
  const calls = ofType('tool_use').map(({ id = '', name = '', partial_json: streamed, input = '' }) => ({
    id,
    name,
    arguments: streamed ?? input,
  }));
  const { cutOff } = checkEnding(end.stop_reason, calls, end.stop_details?.explanation);
  return {
    content: withoutReasoning(
      ofType('text')
        .map(({ text }) => text)
        .join('\n'),
    ),
    calls,
    blocks: blocks.flatMap((each) => forReplay(each, cutOff)),
    ...(cutOff && { cutOff }),
    usage: tokensOf(counted),
  };
}
