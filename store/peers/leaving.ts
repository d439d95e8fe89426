import { peerId } from '../../domain/peers/peers.js';
import type { Space } from '../../domain/spaces/spaces.js';
import { tokensTable } from '../people/tokens.js';
import type { Session } from '../sql.js';
import { publicationsTable } from './publications.js';

/**
 * A peer that leaves an open space's settings loses its tokens and what was published to it, even if its name comes back.
 * A closed space keeps both. A space can withdraw only its own publications, so each calls this when it hears of new settings.
 */
export async function dismissPeers(session: Session, spaces: Space[]): Promise<void> {
  for (const { key, settings } of spaces.filter(({ listed }) => listed)) {
    await tokensTable(session).revokePeersExcept(
      key,
      settings.peers.map(({ name }) => peerId(name)),
    );
    if (key === session.space) await publicationsTable(session).withdrawFromFormerPeers(settings);
  }
}
