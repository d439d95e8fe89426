/** Decides which parts of earlier responses may go back to a provider. One transcript can pass through several. */
import { createHash } from 'node:crypto';
import type { Entry, ModelResponse } from '../../domain/models/transcript.js';
import { type Prompt, type Target, userContent } from './prompt.js';

/** The id itself if the provider accepts it, or else one that all providers accept, the same each time. */
export function callIdFor(id: string, accepted = /./): string {
  return accepted.test(id) ? id : createHash('sha256').update(id).digest('hex').slice(0, 9);
}

function bare({ fields, items, blocks, ...response }: ModelResponse): ModelResponse {
  return { ...response, toolCalls: response.toolCalls.map(({ fields, ...call }) => call) };
}

/** Images never change, so the text, which names them and says which are not shown, stands for them. */
function asSent(entry: Entry, prompt: Prompt): unknown {
  if (entry.role === 'user') return userContent(entry.cards, prompt).text;
  if (entry.role === 'tool') return [entry.toolCall, entry.content];
  const { content, toolCalls, fields, items, blocks } = entry;
  return [content, toolCalls.map(({ id, name, arguments: args }) => [id, name, args]), fields, items, blocks];
}

/**
 * The entries, without the reasoning and signatures that this target would refuse, and the binding for its response.
 *
 * Reasoning is valid only for the model, the host and the API that it came from. Claude's is also signed together with
 * the system prompt, the tools and every earlier message, earlier thinking included. Its binding is a digest of all
 * that, so it goes back only behind exactly what it followed when it was written. That one rule covers compaction,
 * changed tools or prompts, images that are left out, and steps that another model took.
 */
export function replayable(
  { endpoint, model, dialect }: Target,
  prompt: Prompt,
  withReasoning: boolean,
): { entries: Entry[]; binding: string } {
  const bindsAll = dialect.bindsReasoning === true || dialect.api === 'messages';
  const source = [model, new URL(endpoint.baseUrl).hostname, dialect.api, prompt.profile?.provider];
  const hash = createHash('sha256').update(JSON.stringify(bindsAll ? [source, prompt.system, prompt.tools] : source));
  const bindingNow = () => hash.copy().digest('base64url').slice(0, 16);
  const firstUsable = withReasoning
    ? prompt.entries.findLastIndex((entry) => entry.role === 'assistant' && entry.refusedReasoning)
    : Infinity;

  // A response that was stored without a binding is known by its model alone.
  const isValid = ({ binding, model: author }: ModelResponse) =>
    binding === undefined ? author === model && !bindsAll : binding === bindingNow();

  const entries = prompt.entries.map((entry, index) => {
    const sent = entry.role !== 'assistant' || (index >= firstUsable && isValid(entry)) ? entry : bare(entry);
    if (bindsAll) hash.update(JSON.stringify(asSent(sent, prompt)));
    return sent;
  });
  return { entries, binding: bindingNow() };
}
