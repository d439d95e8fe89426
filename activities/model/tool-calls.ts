import { z } from 'zod';
import { newId } from '../../domain/ids.js';
import { excerpt } from '../../domain/text.js';
import type { ToolCall } from '../../domain/models/transcript.js';
import { jsonIn } from './failure.js';

export interface RawCall {
  id: string;
  name: string;
  arguments: string;
  extra?: unknown;
}

const object = z.record(z.string(), z.unknown());

/** The text of the object that the model meant, if there can be no doubt about it. */
function objectIn(given: string): string | undefined {
  const text = given
    .trim()
    .replace(/^```(?:json)?([^]*)```$/, '$1')
    // Gateways that translate from the Messages API send the empty input with which a call starts.
    .replace(/^\{\}(?=\s*\{)/, '')
    .trim();
  if (['', 'null', '[]'].includes(text)) return '{}';
  const value = jsonIn(text);
  if (typeof value === 'string') return objectIn(value);
  if (object.safeParse(value).success) return text;
  return z.tuple([object]).safeParse(value).success ? text.slice(1, -1).trim() : undefined;
}

/** Models repeat the namespace under which they were shown the tools, or run on into a mark of their template. */
function nameIn(given: string): string {
  const bare = given.trim().replace(/^(functions|default_api|tools)[.:]|<\|.*/gs, '');
  return bare.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
}

/** Whatever the model sent, the stored call can be replayed: a fresh id, a plain name, a JSON object. */
export function toToolCall(call: RawCall, usedIds: Set<string>): ToolCall {
  const id = /^[\w.:-]{1,64}$/.test(call.id) && !usedIds.has(call.id) ? call.id : newId('call');
  usedIds.add(id);
  const args = objectIn(call.arguments)?.toWellFormed();
  return {
    id,
    name: nameIn(call.name),
    ...(args
      ? { arguments: args }
      : { arguments: '{}', malformed: excerpt(call.arguments.toWellFormed().trim(), 2000) }),
    ...(call.extra !== undefined && { fields: { extra_content: call.extra } }),
  };
}
