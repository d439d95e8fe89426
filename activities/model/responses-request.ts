/** Turns a transcript into a request to the Responses API. Nothing is kept at the provider: all of it is sent again. */
import type { ResponseCreateParamsStreaming, ResponseInputItem } from 'openai/resources/responses/responses';
import type { ReasoningEffort } from 'openai/resources/shared';
import { wellFormed } from '../../domain/text.js';
import type { Entry } from '../../domain/models/transcript.js';
import { type Prompt, type Target, userContent } from './prompt.js';
import { toolsFor } from './schemas.js';

export function responsesRequest({ model, dialect }: Target, prompt: Prompt): ResponseCreateParamsStreaming {
  function toItems(entry: Entry): ResponseInputItem[] {
    if (entry.role === 'tool') {
      return [{ type: 'function_call_output', call_id: entry.toolCall, output: wellFormed(entry.content) }];
    }
    if (entry.role === 'user') {
      const { text, urls } = userContent(entry.cards, prompt);
      const images = urls.map((url) => ({ type: 'input_image', image_url: url, detail: 'auto' }) as const);
      return [{ role: 'user', content: [{ type: 'input_text', text }, ...images] }];
    }
    const calls = entry.toolCalls.map(
      ({ id, name, arguments: args }) => ({ type: 'function_call', call_id: id, name, arguments: args }) as const,
    );
    // The API refuses reasoning that is followed by neither text nor a tool call.
    const own = entry.content || calls.length > 0 ? entry.items : undefined;
    const text: ResponseInputItem[] = entry.content ? [{ role: 'assistant', content: entry.content }] : [];
    return [...((own as ResponseInputItem[] | undefined) ?? text), ...calls];
  }

  const { reasoning, extra } = prompt.profile ?? {};
  const { maxOutput, sends } = dialect;
  return {
    ...extra,
    model,
    instructions: wellFormed(prompt.system),
    input: prompt.entries.flatMap(toItems),
    // Strict mode, the default here, would make every optional argument a required one.
    tools: toolsFor(dialect, prompt.tools).map((tool) => ({ type: 'function', ...tool, strict: false })),
    stream: true,
    store: false,
    include: ['reasoning.encrypted_content'],
    ...(sends.prompt_cache_key !== false && { prompt_cache_key: prompt.conversation }),
    ...(maxOutput && { max_output_tokens: maxOutput }),
    ...(reasoning && { reasoning: { effort: reasoning as ReasoningEffort } }),
  };
}
