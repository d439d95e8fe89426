import { newId } from '../../domain/ids.js';
import { describeImage } from '../../domain/messages/images.js';
import { mayRead } from '../../domain/people/access.js';
import type { Origin, Reader } from '../../domain/people/reader.js';
import type { Session } from '../sql.js';

export interface Image {
  type: string;
  bytes: Buffer;
}

/** Transcripts and messages hold only the ids of images. */
export function imagesTable({ sql }: Session) {
  /** An image is as private as the least private of its uploader, the messages that carry it and the Tickets that got it. */
  async function has(id: string, reader: Reader): Promise<boolean> {
    const origins = await sql<Origin>`
      WITH carriers AS (SELECT id, chat, thread FROM triggers WHERE images <> '{}' AND images @> ARRAY[${id}::text])
      SELECT coalesce(uploader, '') AS chat, NULL AS thread FROM images WHERE id = ${id}
      UNION SELECT chat, thread FROM carriers
      UNION SELECT chat, thread FROM tickets WHERE id IN (
        SELECT ticket FROM images WHERE id = ${id}
        UNION SELECT ticket FROM passes WHERE trigger IN (SELECT id FROM carriers) AND state <> 'handed back')`;
    return origins.some((origin) => mayRead(reader, origin));
  }

  return {
    /** Throws a Refusal for bytes that no model would take. `uploader` is a person's id or a machine's name. */
    async add(bytes: Buffer, uploader?: string): Promise<string> {
      const id = newId('img');
      await sql`INSERT INTO images (id, type, bytes, uploader) VALUES (${id}, ${describeImage(bytes).type}, ${bytes}, ${uploader})`;
      return id;
    },

    /** Gives a Ticket the images that this machine uploaded for it, and returns those among `ids` that it has. */
    async giveTo(ticket: string, ids: string[], machine: string): Promise<string[]> {
      const given = await sql<{ id: string }>`
        UPDATE images SET ticket = ${ticket}
        WHERE id = ANY (${ids}) AND uploader = ${machine} AND coalesce(ticket, ${ticket}) = ${ticket} RETURNING id`;
      return ids.filter((id) => given.some((image) => image.id === id));
    },

    has,

    async find(id: string, reader: Reader): Promise<Image | undefined> {
      return (await has(id, reader))
        ? (await sql<Image>`SELECT type, bytes FROM images WHERE id = ${id}`)[0]
        : undefined;
    },
  };
}
