/** How a server is reached, and what it is given. */
import type { Transport } from '@modelcontextprotocol/client';
import { Refusal } from '../../domain/errors.js';
import { MCP_VARIABLE, type McpServer } from '../../domain/calls/mcp.js';
import type { Secrets } from '../../domain/secrets.js';
import type { Environment } from '../../runtime/environment.js';

/** Shorter values, such as a port, would match all over ordinary text. */
const SHORTEST_SECRET = 6;
const OF_NETWORK = /^((https?|all|no)_proxy|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)$/i;

/** The proxy and certificate variables. A server needs them, and so do `npx` and `uvx` to fetch it. */
function networkVariables(): Record<string, string> {
  const given = Object.entries(process.env).flatMap(([name, value]) =>
    value && OF_NETWORK.test(name) ? [[name, value] as const] : [],
  );
  // Node's own `fetch` heeds the proxy variables only when it is asked to.
  const hasProxy = given.some(([name]) => /^https?_proxy$/i.test(name));
  return { ...Object.fromEntries(given), ...(hasProxy && { NODE_USE_ENV_PROXY: '1' }) };
}

/** All that a server may have been given and a model must not see. */
export function secretsOf(env: Environment): Secrets {
  const named = Object.entries(env).filter(([name]) => name.startsWith('MCP_'));
  const passwords = Object.entries(networkVariables()).map(([name, value]) => [
    `${name}'s password`,
    /^(?:\w+:\/\/)?[^:/]*:(.*)@/.exec(value)?.[1],
  ]);
  const all = [...named, ...passwords].filter(([, value]) => String(value ?? '').length >= SHORTEST_SECRET);
  return Object.fromEntries(all) as Secrets;
}

export async function transportTo(
  { url, headers, command = '', args, env: own }: McpServer,
  env: Environment,
  onStderr: (text: string) => void,
): Promise<Transport> {
  const fill = (text: string) =>
    text.replace(MCP_VARIABLE, (_whole, name: `MCP_${string}`) => {
      const value = env[name];
      if (value === undefined) throw new Refusal(`${name} is not set; put it in .env, then restart`);
      return value;
    });
  const filled = (values: Record<string, string>) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)]));

  if (url) {
    // The transport calls the global `fetch`, which goes through the proxy.
    const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
    return new StreamableHTTPClientTransport(new URL(fill(url)), { requestInit: { headers: filled(headers) } });
  }
  // The client adds only PATH, HOME and the like, so Super-agent's own secrets stay here.
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const stdio = new StdioClientTransport({
    command: fill(command),
    args: args.map(fill),
    env: { ...networkVariables(), ...filled(own) },
    stderr: 'pipe',
  });
  stdio.stderr?.on('data', (chunk: Buffer) => onStderr(chunk.toString()));
  return stdio;
}
