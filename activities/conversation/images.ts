import { MAX_IMAGES } from '../../domain/messages/images.js';
import type { Entry } from '../../domain/models/transcript.js';
import { EVERYTHING } from '../../domain/people/reader.js';
import type { Slice } from '../../store/database.js';

/** Providers refuse requests from about 20 MB, and base64 adds a third. */
const MAX_BYTES = 12 * 1024 * 1024;

/**
 * The newest images of these entries, as data URLs by id. Images that the provider has refused are left out for good.
 * Access is not checked here, because an image's id is on a card only if the conversation's reader could open it.
 */
export async function imagesToShow(read: Slice<'images'>, entries: Entry[]): Promise<Map<string, string>> {
  const refusal = entries.findLastIndex((entry) => entry.role === 'assistant' && entry.refusedImages);
  const ids = entries
    .slice(refusal + 1)
    .flatMap((entry) => (entry.role === 'user' ? entry.cards : []))
    .flatMap((card) => card.images ?? []);

  const urls = new Map<string, string>();
  let room = MAX_BYTES;
  for (const id of ids.slice(-MAX_IMAGES).reverse()) {
    const image = await read.images.find(id, EVERYTHING);
    if (!image || (room -= image.bytes.length) < 0) continue;
    urls.set(id, `data:${image.type};base64,${image.bytes.toString('base64')}`);
  }
  return urls;
}
