/** A peer that is another space. It is asked through the same handler as over HTTP, so the same rules hold there. */
import { A2AError } from '@a2a-js/sdk/errors';
import { ServerCallContext } from '@a2a-js/sdk/server';
import { Refusal, Unavailable } from '../../domain/errors.js';
import { peerNamed } from '../../domain/peers/peers.js';
import type { Peer } from '../../domain/peers/settings.js';
import { spaceNamed } from '../../domain/spaces/spaces.js';
import { peerHandler } from '../../intake/peers/handler.js';
import { log } from '../../runtime/log.js';
import type { Spaces } from '../../store/database.js';
import type { Connection } from './connection.js';

/** A fault in the other space could quote what that space holds, so the asker learns only that there was one. */
function withheld(error: unknown): never {
  if (error instanceof A2AError) throw error;
  log.error({ err: error }, 'A space could not answer another');
  throw new Unavailable('it had a fault; see the log');
}

/** `from` is the key of the space that asks. Its name takes the place of a token. */
export async function connectToSpace(
  spaces: Spaces,
  from: string,
  peer: Peer,
  signal: AbortSignal,
): Promise<Connection> {
  const all = await spaces.list();
  const [own, other] = [all.find(({ key }) => key === from)?.name, spaceNamed(all, peer.name)];
  // An entry with an address is another agent, which only has the same name as this space.
  const entry = own && other && peerNamed(other.settings, own);
  if (!entry || entry.url) throw new Refusal(`that space does not list ${own} among its peers; an owner can add it`);

  const handler = peerHandler(spaces.get(other.key), entry.name, { signal });
  const context = new ServerCallContext();
  return {
    canStream: true,
    send: (request) => handler.sendMessage(request, context).catch(withheld),
    get: (id) => handler.getTask({ tenant: '', id, historyLength: 1 }, context).catch(withheld),
    list: (request) => handler.listTasks(request, context).catch(withheld),
    cancel: (id) => handler.cancelTask({ tenant: '', id, metadata: undefined }, context).catch(withheld),
    subscribe: (id) => handler.resubscribe({ tenant: '', id }, context),
  };
}
