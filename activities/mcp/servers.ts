import type { Words } from '../../domain/language.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import { McpConnection } from './connection.js';
import { sameName, tooManyTools } from './notes.js';
import type { McpTool } from './offer.js';

export type { McpTool };

/** OpenAI takes 128 tools, and Workers have some of their own. */
const MAX_TOOLS = 100;

export interface Catalogue {
  tools: McpTool[];
  /** What a Worker is told of servers that are down, and of tools that were repaired or left out. */
  problems: string[];
}

/** The MCP servers that settings name. */
export class McpServers {
  private connections = new Map<string, McpConnection>();
  private readonly told = new Set<string>();

  constructor(
    private readonly env: Environment,
    private readonly tellOwners: (note: Words) => Promise<void>,
  ) {}

  /** The connections to the servers in these settings. A server whose settings have changed gets a new one. */
  current({ mcp }: Pick<Settings, 'mcp'>): McpConnection[] {
    const before = this.connections;
    this.connections = new Map(
      mcp.map((server) => {
        const key = JSON.stringify(server);
        return [key, before.get(key) ?? new McpConnection(server, this.env)];
      }),
    );
    for (const [key, connection] of before) if (!this.connections.has(key)) void connection.retire();
    return [...this.connections.values()];
  }

  async catalogue(settings: Settings): Promise<Catalogue> {
    const listings = await Promise.all(this.current(settings).map((connection) => connection.list()));
    // The tool "b__c" of a server "a" has the same name as the tool "c" of a server "a__b".
    const tools = new Map<string, McpTool>();
    const notes = listings.flatMap(({ notes }) => notes);
    for (const tool of listings.flatMap(({ tools }) => tools)) {
      const { name } = tool.definition;
      if (!tools.has(name)) tools.set(name, tool);
      else notes.push(sameName(name, tool.server));
    }
    if (tools.size > MAX_TOOLS) notes.push(tooManyTools(MAX_TOOLS, tools.size));
    for (const note of notes) await this.tellOnce(note);
    return {
      tools: [...tools.values()].slice(0, MAX_TOOLS),
      problems: [...listings.flatMap(({ problem }) => problem ?? []), ...notes.map(({ en }) => en)],
    };
  }

  private async tellOnce(note: Words): Promise<void> {
    if (this.told.has(note.en)) return;
    this.told.add(note.en);
    await this.tellOwners(note).catch((error: unknown) => {
      this.told.delete(note.en);
      log.warn({ err: error }, 'The owners could not be told about an MCP tool; the next step tries again');
    });
  }
}
