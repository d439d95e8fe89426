/** A peer behind an address. Its card is data too, so it cannot send our token or our words anywhere else. */
import { A2A_PROTOCOL_VERSION, A2A_VERSION_HEADER, AGENT_CARD_PATH, AgentCard } from '@a2a-js/sdk';
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client';
import { Refusal, Unavailable } from '../../domain/errors.js';
import { MAX_FILE_BYTES, sizeInWords } from '../../domain/messages/files.js';
import type { Peer } from '../../domain/peers/settings.js';
import { type Environment, namedSecret } from '../../runtime/environment.js';
import { BadAnswer, type Connection } from './connection.js';

/** This holds the largest file in base64. */
const MAX_RESPONSE_BYTES = 2 * MAX_FILE_BYTES;
const BINDINGS = ['JSONRPC', 'HTTP+JSON'];

function limited(response: Response): Response {
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((size += chunk.length) > MAX_RESPONSE_BYTES)
        throw new BadAnswer(`its answer is over ${sizeInWords(MAX_RESPONSE_BYTES)}`);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter), response);
}

/** The errors that come from in front of the protocol, as from a proxy or a check of the token. */
function errorOfStatus(status: number, { token }: Peer): Error | undefined {
  if (status === 408 || status === 429 || status >= 500) return new Unavailable(`it answered ${status}`);
  if (status >= 300 && status < 400) return new Refusal('it redirects; put its present address in its "url"');
  if (status === 413) return new Refusal('the message is too large for it');
  if (status !== 401 && status !== 403) return undefined;
  const remedy = token ? `it does not accept the token in ${token}` : 'it needs a "token" in the settings';
  return new Refusal(`${remedy} (${status})`);
}

function fetchFor(peer: Peer, token: string | undefined, signal: AbortSignal): typeof fetch {
  return async (address, init) => {
    const headers = new Headers(init?.headers);
    if (token) headers.set('authorization', `Bearer ${token}`);
    const response = await fetch(address, { ...init, headers, signal, redirect: 'manual' });
    const error = errorOfStatus(response.status, peer);
    if (!error) return limited(response);
    await response.body?.cancel();
    throw error;
  };
}

/** People give the address of the card, of the agent, or of its endpoint. */
function placesOfCard(url: string): Set<string> {
  const { origin, pathname, href } = new URL(url);
  if (pathname.endsWith('.json')) return new Set([href]);
  return new Set([pathname.replace(/\/$/, ''), ''].map((path) => `${origin}${path}/${AGENT_CARD_PATH}`));
}

async function readCard(url: string, fetchImpl: typeof fetch): Promise<AgentCard> {
  for (const place of placesOfCard(url)) {
    const response = await fetchImpl(place, { headers: { [A2A_VERSION_HEADER]: A2A_PROTOCOL_VERSION } });
    if (response.ok && response.headers.get('content-type')?.includes('json'))
      return AgentCard.fromJSON(await response.json());
    await response.body?.cancel();
  }
  throw new Refusal(`there is no agent card at ${url}; correct its "url"`);
}

function usableInterfaces({ supportedInterfaces }: AgentCard, url: string) {
  const spoken = supportedInterfaces.filter(
    ({ protocolBinding, protocolVersion }) => BINDINGS.includes(protocolBinding) && /^1(\.|$)/.test(protocolVersion),
  );
  if (spoken.length === 0) throw new Refusal('its card offers no A2A 1.0 over JSON-RPC or HTTP');
  const { origin } = new URL(url);
  const own = spoken.filter((each) => URL.canParse(each.url) && new URL(each.url).origin === origin);
  if (own.length > 0) return own;
  throw new Refusal(
    `its card names ${spoken[0]!.url}, which is not at ${origin}. If that address is right, put it in the peer's "url"`,
  );
}

/** The signal ends all that is done over the connection. */
export async function connectOverHttp(
  env: Environment,
  peer: Peer,
  url: string,
  signal: AbortSignal,
): Promise<Connection> {
  const fetchImpl = fetchFor(peer, peer.token && namedSecret(env, peer.token), signal);
  const card = await readCard(url, fetchImpl);
  const transports = [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })];
  const client = await new ClientFactory({ transports }).createFromAgentCard({
    ...AgentCard.fromJSON({}),
    capabilities: card.capabilities,
    supportedInterfaces: usableInterfaces(card, url),
  });
  return {
    canStream: card.capabilities?.streaming === true,
    send: (request) => client.sendMessage(request),
    get: (id) => client.getTask({ tenant: '', id, historyLength: 1 }),
    list: (request) => client.listTasks(request),
    cancel: (id) => client.cancelTask({ tenant: '', id, metadata: undefined }),
    subscribe: (id) => client.resubscribeTask({ tenant: '', id }),
  };
}
