import { createHash } from 'node:crypto';

/** A short hash that distinguishes the versions of a text in a key. */
export const digest = (text: string | Buffer): string => createHash('sha256').update(text).digest('hex').slice(0, 12);
