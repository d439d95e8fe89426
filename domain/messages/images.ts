import { disableTypes, imageSize, types } from 'image-size';
import { Refusal } from '../errors.js';

/** The largest image that providers accept. */
export const MAX_IMAGE_BYTES = 5 * 1024 * 1024;
const MAX_PIXELS_A_SIDE = 8000;
const MEDIA_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
]);
export const MAX_IMAGES = 8;

// Images can come from strangers, so the parsers of all other formats are turned off.
disableTypes(types.filter((type) => !MEDIA_TYPES.has(type)));

const NO_IMAGE = 'it is not a PNG, JPEG, GIF or WebP image';

/** Finds the type from the bytes, because a download that is called an image is often a login page. */
export function describeImage(bytes: Uint8Array): { type: string; width: number; height: number } {
  if (bytes.length > MAX_IMAGE_BYTES) throw new Refusal('an image may be at most 5 MB; scale it down');
  let measured;
  try {
    measured = imageSize(bytes);
  } catch (cause) {
    throw new Refusal(NO_IMAGE, { cause });
  }
  const { width, height } = measured;
  const type = MEDIA_TYPES.get(measured.type ?? '');
  if (!type) throw new Refusal(NO_IMAGE);
  if (Math.max(width, height) > MAX_PIXELS_A_SIDE) {
    throw new Refusal(`an image may be at most ${MAX_PIXELS_A_SIDE} pixels a side; scale it down`);
  }
  return { type, width, height };
}
