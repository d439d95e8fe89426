import { newId } from '../../domain/ids.js';
import type { Memory } from '../../domain/memory/memories.js';
import { AGENT } from '../../domain/messages/triggers.js';
import { peerWithId } from '../../domain/peers/peers.js';
import type { Settings } from '../../domain/settings/settings.js';
import { documentsTable } from '../memory/documents.js';
import type { Session } from '../sql.js';

/**
 * The memories that members have published to peers. A peer gets a copy that is private to it, so no rule of access has
 * an exception for this. The copy has the words alone, and not who said them or where.
 */
export function publicationsTable(session: Session) {
  const { sql } = session;
  const documents = documentsTable(session);

  /** A forgotten text is erased from every transcript, the team's too. So a copy is forgotten by its id alone. */
  async function remove(original: string | undefined, peer: string | undefined): Promise<boolean> {
    const copies = await sql<{ memory: string }>`
      WITH gone AS (
        DELETE FROM memories WHERE copy_of IS NOT NULL AND (${original}::text IS NULL OR copy_of = ${original})
          AND (${peer}::text IS NULL OR private_to = ${peer}) RETURNING id)
      INSERT INTO forgotten (memory, text, triggers) SELECT id, id, '{}' FROM gone RETURNING memory`;
    if (copies.length > 0) await documents.remove(...copies.map(({ memory }) => memory));
    return copies.length > 0;
  }

  return {
    /** Returns false if it was published to that peer already. */
    async add({ id: original, text }: Memory, peer: string): Promise<boolean> {
      const id = newId('mem');
      const added = await sql`
        INSERT INTO memories (id, text, author, private_to, copy_of) VALUES (${id}, ${text}, ${AGENT}, ${peer}, ${original})
        ON CONFLICT DO NOTHING RETURNING id`;
      if (added.length > 0) await documents.add({ id, kind: 'memory', text, privateTo: peer });
      return added.length > 0;
    },

    /** Withdraws a memory from one peer, or from all. Returns false if none had it. */
    withdraw: (original: string, peer?: string) => remove(original, peer),

    async withdrawFromFormerPeers(settings: Settings): Promise<void> {
      const readers = await sql<{
        peer: string;
      }>`SELECT DISTINCT private_to AS peer FROM memories WHERE copy_of IS NOT NULL`;
      for (const { peer } of readers) if (!peerWithId(settings, peer)) await remove(undefined, peer);
    },

    /** To which peers these memories are published. */
    of: (originals: string[]) => sql<{ memory: string; peer: string }>`
      SELECT copy_of AS memory, private_to AS peer FROM memories WHERE copy_of = ANY (${originals}) ORDER BY position`,
  };
}
