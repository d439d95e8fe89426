/** What hosted providers answer with 400. */

export interface WireMessage {
  role: string;
  content: string;
  /** The data URLs that came with the text. */
  images?: string[];
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string }; [field: string]: unknown }[];
  [field: string]: unknown;
}

export interface WireRequest {
  model: string;
  messages: WireMessage[];
  tools?: { function: { name: string; description: string; parameters?: object; strict?: boolean } }[];
  [field: string]: unknown;
}

function isJsonObject(text: string): boolean {
  try {
    return Object.getPrototypeOf(JSON.parse(text)) === Object.prototype;
  } catch {
    return false;
  }
}

export function findViolation({ messages }: WireRequest): string | undefined {
  const ids = new Set<string>();
  const unanswered = new Set<string>();
  for (const [index, { role, content, tool_calls: calls, tool_call_id: answers }] of messages.entries()) {
    const at = `messages[${index}]`;
    if ((role === 'system') !== (index === 0)) return `${at}: there must be one system message, at the start`;
    if (index === 1 && role !== 'user') return `${at}: the conversation must open with a user message`;
    if (typeof content === 'string' && !content.isWellFormed()) return `${at}: a lone surrogate`;
    if (!content && !calls) return `${at}: an empty message`;
    if (calls?.length === 0) return `${at}: an empty list of tool calls`;
    if (role === 'tool') {
      if (!unanswered.delete(answers ?? '')) return `${at}: a tool result that answers no open call`;
    } else if (unanswered.size > 0) {
      return `${at}: tool calls without results: ${[...unanswered].join(', ')}`;
    }
    for (const { id, function: fn } of calls ?? []) {
      if (!id || ids.has(id)) return `${at}: a missing or repeated tool call id`;
      if (!/^[\w-]{1,64}$/.test(fn.name)) return `${at}: a bad tool name`;
      if (!isJsonObject(fn.arguments)) return `${at}: arguments that are no JSON object`;
      ids.add(id);
      unanswered.add(id);
    }
  }
  if (unanswered.size > 0) return 'the last tool calls have no results';
  return messages.at(-1)?.role === 'assistant' ? 'the conversation ends with an assistant message' : undefined;
}
