import { createHash } from 'node:crypto';

/** Tells one version of a text from another, in a key. */
export const digest = (text: string | Buffer): string => createHash('sha256').update(text).digest('hex').slice(0, 12);
