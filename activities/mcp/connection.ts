import type { Client, Tool } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { messageOf, Refusal } from '../../domain/errors.js';
import type { McpServer } from '../../domain/calls/mcp.js';
import { redactor } from '../../domain/secrets.js';
import { oneLine } from '../../domain/text.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import { type Offer, offerOf } from './offer.js';
import { secretsOf, transportTo } from './transport.js';

/** Long enough for `npx` to fetch a server. */
const CONNECT_MS = 30_000;
const STALE_MS = { listed: 300_000, failed: 15_000 };
const MAX_PAGES = 64;

export interface Listing extends Offer {
  /** Why the server cannot be reached. `tools` is then the last list that it gave. */
  problem?: string;
}

const page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** The client's own `listTools` refuses the whole list if one tool in it is malformed. */
async function listTools(client: Client): Promise<unknown[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools: unknown[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const params = cursor ? { cursor } : {};
    const answer = await client.request({ method: 'tools/list', params }, page, { timeout: CONNECT_MS });
    tools.push(...answer.tools);
    if (!answer.nextCursor || answer.nextCursor === cursor) return tools;
    cursor = answer.nextCursor;
  }
  throw new Error(`its list of tools has over ${MAX_PAGES} pages`);
}

/** This process's connection to one MCP server, opened when it is needed and again after it has broken. */
export class McpConnection {
  private client?: Promise<Client>;
  private listing?: Promise<Listing>;
  private staleAt = Infinity;
  private calls = 0;
  private retired = false;

  constructor(
    readonly server: McpServer,
    private readonly env: Environment,
  ) {}

  /** Only the first call waits for the server. Later calls get the cached list, so a slow server holds up no step. */
  async list(): Promise<Listing> {
    const known = await (this.listing ??= this.fetchListing({ tools: [], notes: [] }));
    if (Date.now() > this.staleAt) {
      this.staleAt = Infinity;
      void this.fetchListing(known).then((fresh) => (this.listing = Promise.resolve(fresh)));
    }
    return known;
  }

  /** Throws a Refusal if the call was certainly not sent. */
  async call(name: string, args: Record<string, unknown>, options: { signal: AbortSignal; timeout: number }) {
    this.calls++;
    try {
      // A restarted server has forgotten the session. Listing tools finds that out, and is safe to send twice.
      const alive = async () => {
        const client = await this.connected();
        return { client, listed: await listTools(client) };
      };
      const { client, listed } = await alive()
        .catch(() => this.disconnect().then(alive))
        .catch((error: unknown) => {
          throw new Refusal(`nothing was sent. ${this.unavailable(error)}`);
        });
      // The client copies some arguments into headers, as the input schema says. It is given no output schema: an
      // answer that departs from that is still the answer of a call that has had its effect.
      const [tool] = offerOf({ ...this.server, tools: [name] }, listed).tools;
      const toolDefinition = { name, inputSchema: tool?.inputSchema ?? {} } as Tool;
      return await client.callTool({ name, arguments: args }, { ...options, toolDefinition });
    } finally {
      if (--this.calls === 0 && this.retired) await this.disconnect();
    }
  }

  /** Disconnects once the calls in flight have finished. */
  async retire(): Promise<void> {
    this.retired = true;
    if (this.calls === 0) await this.disconnect();
  }

  /** Takes secrets out of a server's text. Servers quote what they were given, above all in errors. */
  redact(text: string): string {
    return redactor(secretsOf(this.env))(text);
  }

  private unavailable(error: unknown): string {
    const why = oneLine(this.redact(messageOf(error)), 300);
    return `The MCP server "${this.server.name}" is not available (${why}); check it under mcp in settings.`;
  }

  private async fetchListing(before: Offer): Promise<Listing> {
    try {
      const listed = await listTools(await this.connected());
      this.staleAt = Date.now() + STALE_MS.listed;
      return offerOf(this.server, listed);
    } catch (error) {
      const problem = this.unavailable(error);
      log.warn(problem);
      if (this.calls === 0) await this.disconnect();
      this.staleAt = Date.now() + STALE_MS.failed;
      // The old tools are kept, because a changing list would cost every Worker its prefix cache.
      return { ...before, problem };
    }
  }

  private connected(): Promise<Client> {
    return (this.client ??= this.connect());
  }

  private async connect(): Promise<Client> {
    // The client is loaded on first use, because it is a hundred files and most teams have no MCP server.
    const { Client } = await import('@modelcontextprotocol/client');
    const onChanged = () => void (this.staleAt = 0);
    const client = new Client(
      { name: 'super-agent', version: '1' },
      {
        listChanged: { tools: { autoRefresh: false, onChanged } },
        // To ask a program which protocol it speaks, the client would start it twice.
        versionNegotiation: { mode: this.server.url ? 'auto' : 'legacy' },
      },
    );
    const transport = await transportTo(this.server, this.env, (text) =>
      log.info({ mcp: this.server.name }, this.redact(text)),
    );
    await client.connect(transport, { timeout: CONNECT_MS });
    return client;
  }

  private async disconnect(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.then((open) => open.close()).catch((error: unknown) => log.debug(this.unavailable(error)));
  }
}
