import type { Peer } from '../../domain/peers/settings.js';
import type { Environment } from '../../runtime/environment.js';
import { patienceMs } from './check.js';

/** A card is public, so only a request tries the token. Asking for a task that does not exist starts no work. */
async function checkPeer(env: Environment, peer: Peer, url: string): Promise<string[]> {
  const [{ connectOverHttp }, { isProtocolsRefusal, problemOf }] = await Promise.all([
    import('../../activities/peers/http.js'),
    import('../../activities/peers/connection.js'),
  ]);
  try {
    await (await connectOverHttp(env, peer, url, AbortSignal.timeout(patienceMs()))).get(crypto.randomUUID());
    return [];
  } catch (error) {
    return isProtocolsRefusal(error) ? [] : [`The peer ${peer.name} cannot be asked at ${url}: ${problemOf(error)}`];
  }
}

export async function checkPeers(env: Environment, peers: Peer[]): Promise<string[]> {
  return (await Promise.all(peers.flatMap((peer) => (peer.url ? checkPeer(env, peer, peer.url) : [])))).flat();
}
