import { newId } from '../../domain/ids.js';
import { describeImage } from '../../domain/messages/images.js';
import type { Session } from '../sql.js';

export interface Image {
  type: string;
  bytes: Buffer;
}

/** Transcripts hold only their ids. An id cannot be guessed, so whoever has seen it may see the image. */
export function imagesTable({ sql }: Session) {
  return {
    /** Throws a Refusal for bytes that no model would take. */
    async add(bytes: Buffer): Promise<string> {
      const id = newId('img');
      await sql`INSERT INTO images (id, type, bytes) VALUES (${id}, ${describeImage(bytes).type}, ${bytes})`;
      return id;
    },

    async find(id: string): Promise<Image | undefined> {
      return (await sql<Image>`SELECT type, bytes FROM images WHERE id = ${id}`)[0];
    },

    async has(id: string): Promise<boolean> {
      return (await sql`SELECT FROM images WHERE id = ${id}`).length > 0;
    },
  };
}
