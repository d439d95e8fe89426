/** Turns a transcript into a Chat Completions request, with what each provider demands. */
import type {
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { ReasoningEffort } from 'openai/resources/shared';
import { wellFormed } from '../../domain/text.js';
import type { Entry, ModelResponse } from '../../domain/transcript.js';
import { type Prompt, providerOf, userContent } from './prompt.js';

/** DeepSeek's own default is too small once thinking counts against it. */
const DEEPSEEK_MAX_OUTPUT = 32_768;
const FOREIGN_SIGNATURE = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

export function chatRequest(baseUrl: string, model: string, prompt: Prompt): ChatCompletionCreateParamsStreaming {
  const provider = providerOf(baseUrl, model);

  function replay(response: ModelResponse): ChatCompletionMessageParam {
    // Another model's reasoning and signatures mean nothing to this one, and may be refused.
    const own = response.model === model;
    const toolCalls = response.toolCalls.map(({ id, name, arguments: args, fields }) => ({
      ...(own ? fields : provider.gemini && FOREIGN_SIGNATURE),
      id,
      type: 'function' as const,
      function: { name, arguments: args },
    }));
    return {
      ...(provider.deepseek && { reasoning_content: '' }),
      ...(own && response.fields),
      role: 'assistant',
      // Some providers refuse a message that is altogether empty.
      content: response.content || (toolCalls.length > 0 ? '' : '(no text)'),
      ...(toolCalls.length > 0 && { tool_calls: toolCalls }),
    };
  }

  function toMessage(entry: Entry): ChatCompletionMessageParam {
    if (entry.role === 'user') {
      const { text, urls } = userContent(entry.cards, prompt);
      const images = urls.map((url) => ({ type: 'image_url' as const, image_url: { url } }));
      return { role: 'user', content: images.length > 0 ? [{ type: 'text', text }, ...images] : text };
    }
    if (entry.role === 'tool')
      return { role: 'tool', tool_call_id: entry.toolCall, content: wellFormed(entry.content) };
    return replay(entry);
  }

  // On Chat Completions this model takes tools only with its reasoning turned off.
  const effort = model.startsWith('gpt-5.6') ? 'none' : prompt.profile?.reasoning;
  const maxOutput = prompt.profile?.maxOutput ?? (provider.deepseek ? DEEPSEEK_MAX_OUTPUT : undefined);
  return {
    ...prompt.profile?.extra,
    model,
    messages: [{ role: 'system', content: wellFormed(prompt.system) }, ...prompt.entries.map(toMessage)],
    ...(prompt.tools.length > 0 && { tools: prompt.tools.map((tool) => ({ type: 'function', function: tool })) }),
    stream: true,
    stream_options: { include_usage: true },
    ...(maxOutput && { [provider.openai ? 'max_completion_tokens' : 'max_tokens']: maxOutput }),
    ...(provider.openai && { prompt_cache_key: prompt.conversation }),
    ...(provider.claudeOnOpenRouter && { cache_control: { type: 'ephemeral' } }),
    ...(effort && { reasoning_effort: effort as ReasoningEffort }),
  };
}
