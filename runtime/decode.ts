/** The one place where a file's bytes become text. It follows what the file declares, and never guesses. */
import { isUtf8 } from 'node:buffer';
// Node 20's own TextDecoder reads Windows-1252 as Latin-1, and so loses "€" and curly quotes.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';

/**
 * A declared charset of ASCII is read as UTF-8. Programs give that label to text that they have not examined, and UTF-8
 * includes ASCII.
 */
const ASCII = /^(us-)?ascii$/i;

export interface Decoded {
  /** Without the byte-order mark. Each byte that could not be read is a U+FFFD. */
  text: string;
  /** False if it is neither UTF-8 nor what it declares. Text has no NUL, so binary files are never sound. */
  isSound: boolean;
}

/** A byte-order mark comes first, then the `charset` of the file's MIME type, and without either it is UTF-8. */
export function decode(bytes: Uint8Array, charset = ''): Decoded {
  const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(charset.replace(ASCII, '')) ?? 'utf-8';
  const text = legacyHookDecode(bytes, encoding);
  return { text, isSound: !text.includes('\0') && (encoding === 'utf-8' ? isUtf8(bytes) : !text.includes('\uFFFD')) };
}

export const NOT_UTF8_WARNING =
  '[This is not UTF-8, and declares no encoding that fits it. Some characters below are wrong or missing.]';

/** The text for a model, under a warning if some of it could not be read. */
export function textForModel(bytes: Uint8Array, charset?: string): string {
  const { text, isSound } = decode(bytes, charset);
  return isSound ? text : `${NOT_UTF8_WARNING}\n${text.replaceAll('\0', '')}`;
}

/** Encodes the new text of a file as its old bytes were, with their byte-order mark if they had one. */
export function encodeLike(before: Uint8Array, text: string): Buffer {
  const encoding = getBOMEncoding(before);
  if (!encoding) return Buffer.from(text);
  const bytes = Buffer.from(`\uFEFF${text}`, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? bytes.swap16() : bytes;
}
