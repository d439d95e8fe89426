/** A call to an MCP tool is a Job: sent at most once, with an answer that may come as an event. */
import type { CallToolResult } from '@modelcontextprotocol/client';
import { Context } from '@temporalio/activity';
import { SERVER } from '../../domain/calls/calls.js';
import type { McpInput } from '../../domain/calls/inputs.js';
import type { CallResult } from '../../domain/calls/results.js';
import { messageOf, Refusal } from '../../domain/errors.js';
import { MAX_IMAGES } from '../../domain/messages/images.js';
import { head, oneLine } from '../../domain/text.js';
import type { Database } from '../../store/database.js';
import type { McpConnection } from './connection.js';
import type { McpServers } from './servers.js';

type Db = Database<'settings' | 'images'>;

const MAX_RESULT_CHARS = 500_000;

const unknownOutcome = (why: string): CallResult => ({
  kind: 'error',
  text: `the outcome is unknown (${why}). The call may have had all, some or none of its effect, and has not been sent again. Check before you repeat it.`,
});

async function toResult(
  db: Db,
  connection: McpConnection,
  { content, structuredContent, isError }: CallToolResult,
): Promise<CallResult> {
  const lines: string[] = [];
  const images: string[] = [];
  for (const part of content) {
    if (part.type === 'text') lines.push(part.text);
    else if (part.type === 'resource_link') lines.push(`${part.name}: ${part.uri}`);
    else if (part.type === 'resource' && 'text' in part.resource) lines.push(part.resource.text);
    else if (part.type !== 'image' || images.length === MAX_IMAGES) lines.push(`[${part.type} left out]`);
    else {
      try {
        images.push(await db.transaction((tx) => tx.images.add(Buffer.from(part.data, 'base64'), SERVER)));
        lines.push(`[${images.at(-1)}]`);
      } catch (error) {
        lines.push(`[image left out: ${messageOf(error)}]`);
      }
    }
  }
  const whole = connection.redact(lines.join('\n') || JSON.stringify(structuredContent) || '(no output)');
  const text = whole.length > MAX_RESULT_CHARS ? `${head(whole, MAX_RESULT_CHARS)}\n[The rest was not kept.]` : whole;
  return isError ? { kind: 'error', text } : { kind: 'text', text, ...(images.length > 0 && { images }) };
}

async function send(
  db: Db,
  connection: McpConnection | undefined,
  input: McpInput,
  timeout: number,
): Promise<CallResult> {
  if (!connection)
    return { kind: 'error', text: `nothing was sent: settings no longer name the server "${input.server}".` };
  try {
    const signal = Context.current().cancellationSignal;
    return await toResult(db, connection, await connection.call(input.tool, input.arguments, { signal, timeout }));
  } catch (error) {
    const { ProtocolError } = await import('@modelcontextprotocol/client');
    const text = oneLine(connection.redact(messageOf(error)), 1000);
    return error instanceof Refusal || error instanceof ProtocolError ? { kind: 'error', text } : unknownOutcome(text);
  }
}

export async function callMcp(db: Db, servers: McpServers, input: McpInput, first: boolean): Promise<CallResult> {
  if (!first) return unknownOutcome('Super-agent was interrupted while it waited for the answer');
  const settings = await db.read.settings.current();
  const connection = servers.current(settings).find(({ server }) => server.name === input.server);
  return send(db, connection, input, settings.limits.jobTime);
}
