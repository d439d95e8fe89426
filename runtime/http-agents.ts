/**
 * HTTP agents that honour the proxy, for the clients that are built on Node's `http` and `https` and not on `fetch`.
 */
import { Agent as HttpAgent, type ClientRequestArgs } from 'node:http';
import { Agent as HttpsAgent, type AgentOptions } from 'node:https';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { ConnectionOptions } from 'node:tls';
import { proxyFor, type Proxy, type Target } from './proxy.js';
import { connectTo, openTunnel, secureTunnel } from './tunnel.js';

type Open = (proxy: Proxy, target: Target) => Promise<Socket>;

/** The agent emits `proxyError`, because the WebSocket clients that use one do not say why they failed. */
function throughProxy<Agent extends HttpAgent>(agent: Agent, open: Open): Agent {
  const isTls = agent instanceof HttpsAgent;
  const connectDirectly = agent.createConnection.bind(agent);

  async function connect(options: ClientRequestArgs): Promise<Duplex> {
    const target = { host: options.host!, port: Number(options.port) };
    const proxy = proxyFor(target, isTls ? 'HTTPS_PROXY' : 'HTTP_PROXY');
    if (!proxy) return connectDirectly(options)!;
    const socket = await open(proxy, target);
    return isTls ? secureTunnel(socket, proxy, target, options as ConnectionOptions) : socket;
  }

  agent.createConnection = (options, done) =>
    void connect(options).then(
      (socket) => done?.(null, socket),
      (error: Error) => {
        agent.emit('proxyError', error);
        done?.(error, undefined as never);
      },
    );
  return agent;
}

/**
 * The agent for a hosted service. As with `fetch`, a request that the proxy declines fails, and is not tried directly.
 */
export function serviceAgent(protocol: 'http' | 'https'): HttpAgent {
  const options = { keepAlive: true, timeout: 5000 };
  return throughProxy(protocol === 'https' ? new HttpsAgent(options) : new HttpAgent(options), openTunnel);
}

/** For a daemon's requests to its server, which go directly if the proxy declines them. */
export function gatewayAgent(options: AgentOptions): HttpsAgent {
  return throughProxy(new HttpsAgent(options), (_proxy, target) => connectTo(target));
}
