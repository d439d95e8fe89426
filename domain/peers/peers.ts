/** A peer is another agent. Its id is the author of its Triggers, and the `chat` of its Threads and Tickets. */
import type { Peer } from './settings.js';

const PREFIX = 'peer_';

export const peerId = (name: string): string => `${PREFIX}${name.normalize().toLowerCase()}`;

export const isPeerId = (id: string | null | undefined): id is `peer_${string}` => id?.startsWith(PREFIX) ?? false;

/** A peer that has left the settings is found by neither of these. */
export const peerWithId = ({ peers }: { peers: Peer[] }, id: string | null): Peer | undefined =>
  peers.find(({ name }) => peerId(name) === id);

export const peerNamed = (settings: { peers: Peer[] }, name: string): Peer | undefined =>
  peerWithId(settings, peerId(name));

/** The channel of every peer's Threads. */
export const A2A = 'a2a';

/** What people call a peer. The mark keeps it from passing for a person of the same name. */
export const labelOfPeer = (id: string): string => `${id.slice(PREFIX.length)} (peer)`;
