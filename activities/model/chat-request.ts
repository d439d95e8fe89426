/** Turns a transcript into a Chat Completions request, in the provider's dialect. */
import type {
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { ReasoningEffort } from 'openai/resources/shared';
import { wellFormed } from '../../domain/text.js';
import type { Entry, ModelResponse } from '../../domain/models/transcript.js';
import { NO_TEXT, type Prompt, type Target, userContent } from './prompt.js';
import { callIdFor } from './replay.js';
import { toolsFor } from './schemas.js';

const PLACEHOLDER_SIGNATURE = { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } };

export function chatRequest({ model, dialect }: Target, prompt: Prompt): ChatCompletionCreateParamsStreaming {
  const { sends, maxOutput, outputField, chatEffort, callIds } = dialect;

  function replay({ content, toolCalls, fields }: ModelResponse): ChatCompletionMessageParam {
    // Of parallel calls only the first is signed.
    const unsigned = dialect.signsCalls && !toolCalls[0]?.fields && !fields?.reasoning_details;
    const calls = toolCalls.map(({ id, name, arguments: args, fields: own }) => ({
      ...(unsigned ? PLACEHOLDER_SIGNATURE : own),
      id: callIdFor(id, callIds),
      type: 'function' as const,
      function: { name, arguments: args },
    }));
    return {
      ...(dialect.needsReasoningContent && { reasoning_content: '' }),
      ...fields,
      role: 'assistant',
      content:
        typeof fields?.content === 'string'
          ? wellFormed(fields.content)
          : content.trim()
            ? content
            : calls.length > 0
              ? ''
              : NO_TEXT,
      ...(calls.length > 0 && { tool_calls: calls }),
    };
  }

  function toMessages(entry: Entry, index: number): ChatCompletionMessageParam[] {
    if (entry.role === 'assistant') return [replay(entry)];
    if (entry.role === 'tool')
      return [{ role: 'tool', tool_call_id: callIdFor(entry.toolCall, callIds), content: wellFormed(entry.content) }];
    const { text, urls } = userContent(entry.cards, prompt);
    const images = urls.map((url) => ({ type: 'image_url' as const, image_url: { url } }));
    const needsTurn = dialect.needsTurnAfterResults && prompt.entries[index - 1]?.role === 'tool';
    return [
      ...(needsTurn ? [{ role: 'assistant' as const, content: NO_TEXT }] : []),
      { role: 'user', content: images.length > 0 ? [{ type: 'text', text }, ...images] : text },
    ];
  }

  const tools = toolsFor(dialect, prompt.tools).map((tool) => ({
    type: 'function' as const,
    function: { ...tool, ...(sends.strict && { strict: false }) },
  }));
  const effort = chatEffort ?? prompt.profile?.reasoning;
  return {
    ...prompt.profile?.extra,
    model,
    messages: [{ role: 'system', content: wellFormed(prompt.system) }, ...prompt.entries.flatMap(toMessages)],
    ...(tools.length > 0 && { tools }),
    stream: true,
    ...(sends.stream_options && { stream_options: { include_usage: true } }),
    ...(maxOutput && { [outputField]: maxOutput }),
    ...(sends.prompt_cache_key && { prompt_cache_key: prompt.conversation }),
    ...(sends.cache_control && { cache_control: { type: 'ephemeral' } }),
    ...(effort && { reasoning_effort: effort as ReasoningEffort }),
  };
}
