import { A2A } from '../../domain/peers/peers.js';
import type { Channel } from '../channel.js';

/** Other agents. Their requests come in through intake/peers/, and they read what was sent from the store. */
export const a2a: Channel = {
  name: A2A,
  // Only a peer's own Router writes for it.
  inUse: () => false,
  send: () => Promise.resolve(),
};
