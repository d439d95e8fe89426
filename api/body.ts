import express from 'express';

const MAX_BODY_BYTES = 1024 * 1024;

/** Whatever the content type says: `curl -d` calls JSON a form, and the token is what keeps other sites out. */
export const jsonBody = express.json({ limit: MAX_BODY_BYTES, type: () => true });
