import { peerId, peerWithId } from '../../domain/peers/peers.js';
import type { Space } from '../../domain/spaces/spaces.js';
import { tokensTable } from '../people/tokens.js';
import type { Session } from '../sql.js';
import { publicationsTable } from './publications.js';

/**
 * A peer that leaves the settings loses its tokens and what was published to it, even if its name comes back. In the
 * spaces that this transaction cannot reach, the sweep that follows withdraws the publications.
 */
export async function dismissPeers(session: Session, before: Space[], after: Space[]): Promise<void> {
  for (const { key, settings } of after) {
    const earlier = before.find((space) => space.key === key)?.settings.peers ?? [];
    for (const id of earlier.map(({ name }) => peerId(name)).filter((each) => !peerWithId(settings, each)))
      await tokensTable(session).revokePeer(key, id);
    if (key === session.space) await publicationsTable(session).withdrawFromFormerPeers(settings);
  }
}
