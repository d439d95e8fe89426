/** Anthropic's Messages API as its newest models serve it, from the SDK's types and the pages on thinking and caching. */
import { createHash } from 'node:crypto';
import type { WireMessage, WireRequest } from './conversation-rules.js';
import { type Dialect, REASONING } from './dialects.js';
import type { Item, WireCall } from './wire.js';

export interface Block extends Item {
  type: string;
  text?: string;
  id?: string;
  signature?: string;
}

export interface MessagesRequest extends Item {
  model: string;
  system: Block[];
  tools?: { name: string; description: string; input_schema: Item }[];
  messages: { role: string; content: Block[] }[];
}

const FIELDS = 'model max_tokens system tools messages cache_control thinking output_config stream metadata'.split(' ');
const MAX_OUTPUT = 64_000;

export const asMessages = (request: WireRequest) => request as unknown as MessagesRequest;
const isThinking = ({ type }: Block) => type.endsWith('thinking');
/** Marks for the cache may move without changing anything. */
const unmarked = (value: unknown) =>
  JSON.stringify(value, (key, each: unknown) => (key === 'cache_control' ? undefined : each));
const digest = (value: unknown) => createHash('sha256').update(unmarked(value)).digest('hex').slice(0, 24);

export class Anthropic implements Dialect {
  /** Signatures are valid for one account only. */
  account = 'first';
  models = [{ type: 'model', id: 'scripted', max_input_tokens: 1_000_000, max_tokens: MAX_OUTPUT }];
  private readonly cache = new Set<string>();

  /** In the shape of Chat Completions. */
  static read(this: void, request: WireRequest): WireRequest {
    const { system, tools, messages } = asMessages(request);
    const textOf = (blocks: Block[]) => blocks.flatMap(({ text }) => text ?? []).join('\n');
    const read: WireMessage[] = [{ role: 'system', content: textOf(system) }];
    for (const { role, content } of messages) {
      if (role === 'assistant') {
        const calls = content
          .filter(({ type }) => type === 'tool_use')
          .map(({ id, name, input }) => ({
            id: id!,
            function: { name: name as string, arguments: JSON.stringify(input) },
          }));
        read.push({ role, content: textOf(content), ...(calls.length > 0 && { tool_calls: calls }) });
        continue;
      }
      for (const block of content) {
        const source = block.source as { media_type: string; data: string } | undefined;
        if (source) read.at(-1)!.images!.push(`data:${source.media_type};base64,${source.data}`);
        else if (block.type === 'text') read.push({ role, content: block.text!, images: [] });
        else read.push({ role: 'tool', tool_call_id: block.tool_use_id as string, content: block.content as string });
      }
    }
    return { ...request, messages: read, tools: tools?.map((each) => ({ function: each })) };
  }

  wrapError = (error: object) => ({ type: 'error', error });

  findViolation(request: WireRequest): string | undefined {
    const { messages, tools = [], max_tokens: most, thinking } = asMessages(request);
    const extra = Object.keys(request).find((key) => !FIELDS.includes(key));
    if (extra) return `${extra}: Extra inputs are not permitted`;
    if (typeof most !== 'number') return 'max_tokens: Field required';
    if (most > MAX_OUTPUT)
      return `max_tokens: ${most} > ${MAX_OUTPUT}, which is the maximum allowed number of output tokens`;
    if ((thinking as Item | undefined)?.type === 'enabled')
      return '"thinking.type.enabled" is not supported for this model';
    if (JSON.stringify(request).split('"cache_control":').length > 5)
      return 'A maximum of 4 blocks with cache_control may be provided';
    if (tools.some(({ input_schema: { type, oneOf, anyOf, allOf } }) => type !== 'object' || oneOf || anyOf || allOf))
      return 'input_schema must be an object, without oneOf, allOf or anyOf at the top level';

    for (const [index, { role, content }] of messages.entries()) {
      const at = `messages.${index}`;
      if (content.length === 0) return `${at}: all messages must have non-empty content`;
      if (content.some(({ type, text }) => type === 'text' && !text?.trim()))
        return `${at}: text content blocks must contain non-whitespace text`;
      if (content.some(({ id }) => id !== undefined && !/^[\w-]+$/.test(id)))
        return `${at}: tool_use.id: String should match pattern`;
      if (isThinking(content.at(-1)!)) return `${at}: The final block in an assistant message cannot be \`thinking\`.`;
      const calls = content.filter(({ type }) => type === 'tool_use');
      const answers = messages[index + 1]?.content.slice(0, calls.length) ?? [];
      if (role === 'assistant' && answers.filter(({ type }) => type === 'tool_result').length < calls.length)
        return `${at}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`;
      const forged = content.findIndex(
        (block) => isThinking(block) && (block.thinking !== REASONING || block.signature !== this.sign(request, index)),
      );
      if (forged >= 0)
        return `${at}.content.${forged}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`;
    }
    return undefined;
  }

  reply(texts: string[], calls: WireCall[], request: WireRequest): object[] {
    const signature = this.sign(request, request.messages.length);
    const blocks: [start: object, ...deltas: object[]][] = [
      [
        { type: 'thinking', thinking: '', signature: '' },
        { type: 'thinking_delta', thinking: REASONING.slice(0, 9) },
        { type: 'thinking_delta', thinking: REASONING.slice(9) },
        { type: 'signature_delta', signature },
      ],
      ...texts.map((text): [object, object] => [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ]),
      ...calls.map(({ id, name, arguments: json }): [object, ...object[]] => [
        { type: 'tool_use', id, name, input: {} },
        ...['', json.slice(0, 7), json.slice(7)].map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ]),
    ];
    return [
      {
        type: 'message_start',
        message: { role: 'assistant', content: [], stop_reason: null, usage: this.count(request) },
      },
      { type: 'ping' },
      ...blocks.flatMap(([start, ...deltas], index) => [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      {
        type: 'message_delta',
        delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' },
        usage: { input_tokens: null, output_tokens: 10 },
      },
      { type: 'message_stop' },
    ];
  }

  /** Over the system prompt, the tools and the earlier messages, and over the thinking block that came before. */
  private sign(request: WireRequest, place: number): string {
    const { model, system, tools, messages } = asMessages(request);
    const earlier = messages.slice(0, place);
    const previous = earlier.flatMap(({ content }) => content.filter(isThinking)).at(-1)?.signature;
    const said = earlier.map(({ role, content }) => [role, content.filter((block) => !isThinking(block))]);
    return digest([this.account, model, system, tools, said, previous]);
  }

  /** A token is four characters. Only what ends at a mark is cached, and only an exact prefix is found again. */
  private count(request: WireRequest): object {
    const { model, system, tools = [], messages } = asMessages(request);
    const blocks: Item[] = [...tools, ...system, ...messages.flatMap(({ content }) => content)];
    let [key, total, read, marked] = [model, 0, 0, 0];
    for (const block of blocks) {
      key = digest([key, block]);
      total += Math.ceil(unmarked(block).length / 4);
      if (this.cache.has(key)) read = total;
      if (!block.cache_control && !(request.cache_control && block === blocks.at(-1))) continue;
      this.cache.add(key);
      marked = total;
    }
    read = Math.min(read, marked);
    return {
      input_tokens: total - marked,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: marked - read,
      output_tokens: 1,
    };
  }
}
