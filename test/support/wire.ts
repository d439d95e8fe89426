/** Reads both APIs' requests into one shape, and writes a reply in either. */
import type { WireMessage, WireRequest } from './conversation-rules.js';

interface Part {
  text?: string;
  image_url?: string | { url: string };
}

export interface WireCall {
  id: string;
  name: string;
  arguments: string;
}

export type Item = Record<string, unknown>;

function withoutParts(message: WireMessage): WireMessage {
  const parts = message.content as string | Part[];
  if (typeof parts === 'string') return message;
  const images = parts.flatMap(({ image_url: image }) => (typeof image === 'object' ? image.url : (image ?? [])));
  return { ...message, content: parts.flatMap(({ text }) => text ?? []).join('\n'), images };
}

export function readChat(body: WireRequest): WireRequest {
  return { ...body, messages: body.messages.map(withoutParts) };
}

export function readResponses(body: WireRequest): WireRequest {
  const messages: WireMessage[] = [{ role: 'system', content: body.instructions as string }];
  for (const item of body.input as Item[]) {
    if (item.type === 'function_call_output') {
      messages.push({ role: 'tool', tool_call_id: item.call_id as string, content: item.output as string });
    } else if (item.type === 'function_call') {
      if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', content: '' });
      const call = { id: item.call_id as string, function: item as unknown as WireCall };
      (messages.at(-1)!.tool_calls ??= []).push(call);
    } else if (item.type !== 'reasoning') {
      messages.push(withoutParts({ ...item } as WireMessage));
    }
  }
  const tools = (body.tools as unknown as { name: string; description: string }[]).map((each) => ({ function: each }));
  return { ...body, messages, tools };
}

/** Every reply uses 100 tokens of input, 40 of them cached, and 10 of output. */
export const COUNTED_TOKENS_PER_CALL = 74;

/** In fragments, as providers do. */
export function chatChunks(texts: string[], calls: WireCall[]): object[] {
  const deltas = [
    ...texts.map((content) => ({ content })),
    ...calls.flatMap(({ id, name, arguments: text }, index) => [
      { tool_calls: [{ index, id, type: 'function', function: { name, arguments: text.slice(0, 7) } }] },
      { tool_calls: [{ index, function: { arguments: text.slice(7) } }] },
    ]),
  ];
  return [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }] },
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } } },
  ];
}

export function responsesEvents(texts: string[], calls: WireCall[]): object[] {
  const output = [
    { id: 'rs_1', type: 'reasoning', summary: [], encrypted_content: 'sealed' },
    ...texts.map((text) => ({
      id: 'msg_1',
      type: 'message',
      phase: 'commentary',
      content: [{ type: 'output_text', text }],
    })),
    ...calls.map(({ id, ...call }) => ({ id: 'fc_1', type: 'function_call', call_id: id, ...call })),
  ];
  const usage = { input_tokens: 100, output_tokens: 10, input_tokens_details: { cached_tokens: 40 } };
  return [
    { type: 'response.created', response: { output: [], error: null, usage: null } },
    ...output.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { output, usage } },
  ];
}
