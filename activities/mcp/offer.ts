/** Turns what a server lists into tools for a model. Each tool is taken, repaired or left out on its own. */
import { z } from 'zod';
import { Refusal } from '../../domain/errors.js';
import type { JsonObject } from '../../domain/models/json-schema.js';
import type { McpServer } from '../../domain/calls/mcp.js';
import { excerpt, oneLine, wellFormed } from '../../domain/text.js';
import { fitArguments } from '../../domain/models/tool-arguments.js';
import type { ToolDefinition } from '../model/prompt.js';
import { parametersOf, plainName } from './parameters.js';
import { repairSchema } from './schema.js';

const MAX_DESCRIPTION_CHARS = 1024;
/** This is about 30,000 tokens, which every request of every Worker would carry. */
const MAX_SCHEMA_CHARS = 100_000;
const MAX_NAMED = 10;

const listedTool = z.object({
  name: z.string().min(1),
  description: z.string().min(1).optional().catch(undefined),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean() }).optional().catch(undefined),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});
type ListedTool = z.infer<typeof listedTool>;

export interface McpTool {
  server: string;
  tool: string;
  readOnly: boolean;
  definition: ToolDefinition;
  /** The schema as the server wrote it. */
  inputSchema: unknown;
  /** Turns the model's arguments into those that the server expects. */
  fit: (args: JsonObject) => JsonObject;
}

export interface Offer {
  tools: McpTool[];
  /** What was repaired or left out, for Workers and owners to read. */
  notes: string[];
}

function toTool(server: string, listed: ListedTool): { tool: McpTool; faults: string[] } {
  const { name, description = name, inputSchema, annotations, execution } = listed;
  if (execution?.taskSupport === 'required') throw new Refusal("it runs only as one of MCP's tasks");
  const { schema, faults } = repairSchema(inputSchema);
  const { parameters, renamed, hint, faults: atTop } = parametersOf(schema);
  if (JSON.stringify(parameters).length > MAX_SCHEMA_CHARS) throw new Refusal('its schema is too large');

  const ownNames = (args: JsonObject) =>
    Object.fromEntries(Object.entries(args).map(([field, value]) => [renamed.get(field) ?? field, value]));
  const words = [description, hint].flatMap((text) => (text ? excerpt(text, MAX_DESCRIPTION_CHARS) : []));
  return {
    tool: {
      server,
      tool: name,
      readOnly: annotations?.readOnlyHint === true,
      definition: { name: plainName(`mcp__${server}__${name}`), description: wellFormed(words.join('\n')), parameters },
      inputSchema,
      fit: (args) => fitArguments(ownNames(args), schema, 'exact'),
    },
    faults: [...faults, ...atTop],
  };
}

const quoted = (name: string) => JSON.stringify(oneLine(name, 64));

const some = (items: string[]) =>
  [...items.slice(0, MAX_NAMED), ...(items.length > MAX_NAMED ? [`${items.length - MAX_NAMED} more`] : [])].join('; ');

export function offerOf({ name: server, tools: wanted }: Pick<McpServer, 'name' | 'tools'>, listed: unknown[]): Offer {
  const tools = new Map<string, McpTool>();
  const repaired: string[] = [];
  const leftOut: string[] = [];
  const parsed = listed.map((each) => listedTool.safeParse(each).data);
  for (const each of parsed) {
    if (wanted && !wanted.includes(each?.name ?? '')) continue;
    try {
      if (!each) throw new Refusal('it has no name');
      if (tools.has(each.name)) throw new Refusal('it is the second of that name');
      const { tool, faults } = toTool(server, each);
      tools.set(each.name, tool);
      if (faults.length > 0)
        repaired.push(`${quoted(each.name)}, whose schema had ${faults.slice(0, 3).join(' and ')}`);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      leftOut.push(`${each ? quoted(each.name) : 'a tool'}, because ${error.message}`);
    }
  }
  const unknown = (wanted ?? []).filter((name) => !parsed.some((each) => each?.name === name)).map(quoted);

  const it = `the MCP server "${server}"`;
  return {
    tools: [...tools.values()],
    notes: [
      leftOut.length > 0 && `Left out of ${it}: ${some(leftOut)}. Only the server's makers can change that.`,
      repaired.length > 0 && `Repaired in ${it}, and usable: ${some(repaired)}.`,
      unknown.length > 0 && `Not among the tools of ${it}: ${some(unknown)}. Correct "tools" under mcp in settings.`,
    ].filter((note) => note !== false),
  };
}
