import { createHash } from 'node:crypto';
import type { Settings } from '../../domain/settings.js';
import { excerpt } from '../../domain/text.js';
import type { Environment } from '../../runtime/environment.js';
import type { ToolDefinition } from '../model/prompt.js';
import { Link } from './link.js';

/** OpenAI takes 128 tools, and Workers have some of their own. */
const MAX_TOOLS = 100;
const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 1024;

export interface McpTool {
  server: string;
  tool: string;
  readOnly: boolean;
  definition: ToolDefinition;
}

export interface Catalogue {
  tools: McpTool[];
  problems: string[];
}

/** MCP allows names that providers do not. One that has to be changed gets a hash, so that no two become the same. */
function nameFor(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (/^[\w-]+$/.test(name) && name.length <= MAX_NAME_CHARS) return name;
  const hash = `_${createHash('sha256').update(name).digest('hex').slice(0, 6)}`;
  return name.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_CHARS - hash.length) + hash;
}

/** The MCP servers that settings name. */
export class McpServers {
  private links = new Map<string, Link>();

  constructor(private readonly env: Environment) {}

  /** A server whose settings have changed gets a new connection. */
  current({ mcp }: Settings): Link[] {
    const before = this.links;
    this.links = new Map(
      mcp.map((server) => {
        const key = JSON.stringify(server);
        return [key, before.get(key) ?? new Link(server, this.env)];
      }),
    );
    for (const [key, link] of before) if (!this.links.has(key)) void link.retire();
    return [...this.links.values()];
  }

  async catalogue(settings: Settings): Promise<Catalogue> {
    const listings = await Promise.all(
      this.current(settings).map(async (link) => ({ server: link.server.name, ...(await link.list()) })),
    );
    const tools = listings.flatMap(({ server, tools }) =>
      tools.map(({ name, description = name, annotations, inputSchema: { $schema, ...schema } }) => ({
        server,
        tool: name,
        readOnly: annotations?.readOnlyHint === true,
        definition: {
          name: nameFor(server, name),
          description: excerpt(description, MAX_DESCRIPTION_CHARS),
          parameters: { properties: {}, ...schema },
        },
      })),
    );
    const problems = listings.flatMap(({ problem }) => problem ?? []);
    if (tools.length > MAX_TOOLS) {
      problems.push(
        `Only ${MAX_TOOLS} of ${tools.length} MCP tools are offered; choose with "tools" under mcp in settings.`,
      );
    }
    return { tools: tools.slice(0, MAX_TOOLS), problems };
  }
}
