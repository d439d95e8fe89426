/** Format 8 deleted a forgotten memory, and left its card in the transcripts. Those cards say what was forgotten. */
import type pg from 'pg';
import { wellFormed } from '../../domain/text.js';
import { batchesOf, run } from './rows.js';

interface StoredCard {
  id?: string;
  kind: string;
  text?: string;
  author?: string;
  source?: string | null;
}

export async function noteWhatWasForgotten(client: pg.ClientBase): Promise<void> {
  const select = `SELECT entry FROM entries WHERE entry::text LIKE '{"role":"user"%"kind":"memory"%'`;
  for await (const rows of batchesOf<{ entry: { cards: StoredCard[] } }>(client, select)) {
    const memories = rows
      .flatMap(({ entry }) => entry.cards)
      .filter(({ kind, text }) => kind === 'memory' && text)
      .map(({ id, text, author, source }) => ({
        memory: id,
        text: wellFormed(text!),
        triggers: source && !author?.startsWith('tkt_') ? [source] : [],
      }));
    await run(
      client,
      `INSERT INTO forgotten (memory, text, triggers)
       SELECT * FROM json_to_recordset($1) AS card (memory text, text text, triggers text[])
       WHERE NOT EXISTS (SELECT FROM memories WHERE id = card.memory) ON CONFLICT DO NOTHING`,
      [JSON.stringify(memories)],
    );
  }
}
