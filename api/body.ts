import express from 'express';

const MAX_BODY_BYTES = 1024 * 1024;

/** Whatever the content type says: `curl -d` calls JSON a form, and other sites are kept out before this. */
export const jsonBody = express.json({ limit: MAX_BODY_BYTES, type: () => true });
