import type { Client, Tool } from '@modelcontextprotocol/client';
import { messageOf, Refusal } from '../../domain/errors.js';
import { MCP_VARIABLE, type McpServer } from '../../domain/mcp.js';
import { redactor, type Secrets } from '../../domain/secrets.js';
import { oneLine } from '../../domain/text.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';

/** Long enough for `npx` to fetch a server. */
const CONNECT_MS = 30_000;
const STALE_MS = { listed: 300_000, failed: 15_000 };
/** Shorter values, such as a port, would match all over ordinary text. */
const SHORTEST_SECRET = 6;

export interface Listing {
  tools: Tool[];
  problem?: string;
}

/** This process's connection to one MCP server, opened when it is needed and again after it has broken. */
export class Link {
  private client?: Promise<Client>;
  private listing?: Promise<Listing>;
  private staleAt = Infinity;
  private calls = 0;
  private retired = false;

  constructor(
    readonly server: McpServer,
    private readonly env: Environment,
  ) {}

  /** Only the first look waits for the server. After that a slow or dead one holds up no step. */
  async list(): Promise<Listing> {
    const known = await (this.listing ??= this.fetchListing([]));
    if (Date.now() > this.staleAt) {
      this.staleAt = Infinity;
      void this.fetchListing(known.tools).then((fresh) => (this.listing = Promise.resolve(fresh)));
    }
    return known;
  }

  /** Throws a Refusal if the call was certainly not sent. */
  async call(name: string, args: Record<string, unknown>, options: { signal: AbortSignal; timeout: number }) {
    this.calls++;
    try {
      // A server that has restarted has forgotten the session. Only something harmless may be sent twice to find out.
      const alive = async () => {
        const client = await this.connected();
        await client.listTools(undefined, { timeout: CONNECT_MS, cacheMode: 'refresh' });
        return client;
      };
      const client = await alive()
        .catch(() => this.disconnect().then(alive))
        .catch((error: unknown) => {
          throw new Refusal(`nothing was sent. ${this.unavailable(error)}`);
        });
      return await client.callTool({ name, arguments: args }, options);
    } finally {
      if (--this.calls === 0 && this.retired) await this.disconnect();
    }
  }

  /** Lets the calls in flight finish. */
  async retire(): Promise<void> {
    this.retired = true;
    if (this.calls === 0) await this.disconnect();
  }

  /** Servers quote what they were given, above all in errors. */
  redact(text: string): string {
    const secrets = Object.entries(this.env).filter(
      ([name, value]) => name.startsWith('MCP_') && String(value).length >= SHORTEST_SECRET,
    );
    return redactor(Object.fromEntries(secrets) as Secrets)(text);
  }

  private unavailable(error: unknown): string {
    const why = oneLine(this.redact(messageOf(error)), 300);
    return `The MCP server "${this.server.name}" is not available (${why}); check it under mcp in settings.`;
  }

  private async fetchListing(before: Tool[]): Promise<Listing> {
    try {
      const { tools } = await (
        await this.connected()
      ).listTools(undefined, { timeout: CONNECT_MS, cacheMode: 'refresh' });
      this.staleAt = Date.now() + STALE_MS.listed;
      return { tools: tools.filter(({ name }) => this.server.tools?.includes(name) ?? true) };
    } catch (error) {
      const problem = this.unavailable(error);
      log.warn(problem);
      if (this.calls === 0) await this.disconnect();
      this.staleAt = Date.now() + STALE_MS.failed;
      // Tools that come and go would cost every Worker its prefix cache.
      return { tools: before, problem };
    }
  }

  private connected(): Promise<Client> {
    return (this.client ??= this.connect());
  }

  private async connect(): Promise<Client> {
    // Most teams have no MCP server, and its client is a hundred files.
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
    await client.connect(await this.transport(), { timeout: CONNECT_MS });
    return client;
  }

  private async disconnect(): Promise<void> {
    const { client } = this;
    this.client = undefined;
    await client?.then((open) => open.close()).catch((error: unknown) => log.debug(this.unavailable(error)));
  }

  private async transport() {
    const fill = (text: string) =>
      text.replace(MCP_VARIABLE, (_whole, name: `MCP_${string}`) => {
        const value = this.env[name];
        if (value === undefined) throw new Refusal(`${name} is not set; put it in .env, then restart`);
        return value;
      });
    const filled = (values: Record<string, string>) =>
      Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)]));

    const { name, url, headers, command = '', args, env } = this.server;
    if (url) {
      const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
      return new StreamableHTTPClientTransport(new URL(fill(url)), { requestInit: { headers: filled(headers) } });
    }
    // The client passes on only PATH, HOME and the like, so the server's own secrets stay here.
    const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
    const stdio = new StdioClientTransport({
      command: fill(command),
      args: args.map(fill),
      env: filled(env),
      stderr: 'pipe',
    });
    stdio.stderr?.on('data', (chunk: Buffer) => log.info({ mcp: name }, this.redact(chunk.toString())));
    return stdio;
  }
}
