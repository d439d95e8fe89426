/** Turns a transcript into a request to Anthropic's Messages API. */
import type {
  Base64ImageSource,
  ContentBlockParam,
  MessageCreateParamsStreaming,
  OutputConfig,
  Tool,
} from '@anthropic-ai/sdk/resources/messages';
import { USUAL_MAX_OUTPUT } from '../../domain/models/providers.js';
import { wellFormed } from '../../domain/text.js';
import type { Entry, ModelResponse } from '../../domain/models/transcript.js';
import { NO_TEXT, type Prompt, type Target, userContent } from './prompt.js';
import { callIdFor } from './replay.js';

const CALL_IDS = /^[\w-]+$/;
const CACHED = { cache_control: { type: 'ephemeral' } } as const;

function imageBlock(dataUrl: string): ContentBlockParam {
  const [type, data = ''] = dataUrl.slice('data:'.length).split(';base64,');
  return { type: 'image', source: { type: 'base64', media_type: type as Base64ImageSource['media_type'], data } };
}

/** Thinking must go back unchanged, and in its place among the other blocks. */
function assistantBlocks({ content, toolCalls, blocks }: ModelResponse): ContentBlockParam[] {
  const calls = toolCalls.map(({ id, name, arguments: args }): ContentBlockParam => ({
    type: 'tool_use',
    id: callIdFor(id, CALL_IDS),
    name,
    input: JSON.parse(args),
  }));
  const own = (blocks as ContentBlockParam[] | undefined) ?? [{ type: 'text', text: content }];
  const placed = own.flatMap((block) => (block.type === 'tool_use' ? calls.splice(0, 1) : block));
  // The API refuses blank text, and a message that ends in thinking.
  const all = [...placed, ...calls].filter((block) => block.type !== 'text' || block.text.trim());
  const endsWell = ['text', 'tool_use'].includes(all.at(-1)?.type ?? '');
  return endsWell ? all : [...all, { type: 'text', text: NO_TEXT }];
}

function blocksOf(entry: Entry, prompt: Prompt): ContentBlockParam[] {
  if (entry.role === 'assistant') return assistantBlocks(entry);
  if (entry.role === 'tool')
    return [
      { type: 'tool_result', tool_use_id: callIdFor(entry.toolCall, CALL_IDS), content: wellFormed(entry.content) },
    ];
  const { text, urls } = userContent(entry.cards, prompt);
  return [{ type: 'text', text: text || NO_TEXT }, ...urls.map(imageBlock)];
}

/** The newest models refuse a budget for thinking. Without a setting, each thinks as it does by default. */
function thinkingOf({ profile }: Prompt): Partial<MessageCreateParamsStreaming> {
  if (!profile?.reasoning) return {};
  if (profile.reasoning === 'none') return { thinking: { type: 'disabled' } };
  return { thinking: { type: 'adaptive' }, output_config: { effort: profile.reasoning as OutputConfig['effort'] } };
}

export function messagesRequest({ model, dialect }: Target, prompt: Prompt): MessageCreateParamsStreaming {
  // The results of all of a step's calls must come in one message.
  const messages: { role: 'user' | 'assistant'; content: ContentBlockParam[] }[] = [];
  for (const entry of prompt.entries) {
    const role = entry.role === 'assistant' ? 'assistant' : 'user';
    if (messages.at(-1)?.role !== role) messages.push({ role, content: [] });
    messages.at(-1)!.content.push(...blocksOf(entry, prompt));
  }

  // A top-level cache mark follows the conversation by itself. If a gateway refuses it, the last block is marked.
  const marksTop = dialect.sends.cache_control !== false;
  if (!marksTop) Object.assign(messages.at(-1)?.content.at(-1) ?? {}, CACHED);
  const tools = prompt.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters as Tool.InputSchema,
  }));
  return {
    ...prompt.profile?.extra,
    model,
    max_tokens: dialect.maxOutput ?? USUAL_MAX_OUTPUT,
    // This mark keeps the tools and the system prompt cached for other Tickets, and past a compaction.
    system: [{ type: 'text', text: wellFormed(prompt.system), ...CACHED }],
    ...(tools.length > 0 && { tools }),
    messages,
    ...(marksTop && CACHED),
    ...thinkingOf(prompt),
    stream: true,
  };
}
