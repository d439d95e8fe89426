import { peerId, peerWithId } from '../../domain/peers/peers.js';
import type { Settings } from '../../domain/settings/settings.js';
import { tokensTable } from '../people/tokens.js';
import type { Session } from '../sql.js';
import { publicationsTable } from './publications.js';

/** A peer that leaves the settings loses its tokens and what was published to it, even if its name comes back. */
export async function dismissPeers(session: Session, before: Settings, after: Settings): Promise<void> {
  for (const id of before.peers.map(({ name }) => peerId(name)).filter((each) => !peerWithId(after, each))) {
    await tokensTable(session).revokePeer(id);
    await publicationsTable(session).withdrawAllFrom(id);
  }
}
