import { newId } from '../../domain/ids.js';
import { excerpt } from '../../domain/text.js';
import type { ToolCall } from '../../domain/transcript.js';

export interface RawCall {
  id: string;
  name: string;
  arguments: string;
  extra?: unknown;
}

function isJsonObject(text: string): boolean {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null && !Array.isArray(value);
  } catch {
    // Not an error here: the model is told, in the call's result.
    return false;
  }
}

/** Whatever the model sent, the stored call can be replayed: a fresh id, a plain name, a JSON object. */
export function toToolCall(call: RawCall, usedIds: Set<string>): ToolCall {
  const id = /^[\w.:-]{1,64}$/.test(call.id) && !usedIds.has(call.id) ? call.id : newId('call');
  usedIds.add(id);
  const args = call.arguments.toWellFormed().trim() || '{}';
  return {
    id,
    name: call.name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
    ...(isJsonObject(args) ? { arguments: args } : { arguments: '{}', malformed: excerpt(args, 2000) }),
    ...(call.extra !== undefined && { fields: { extra_content: call.extra } }),
  };
}
