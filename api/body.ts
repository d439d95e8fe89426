import express from 'express';

const MAX_BODY_BYTES = 1024 * 1024;

/** Parses every body as JSON, since `curl -d` labels JSON as a form. Other sites' requests are refused before this. */
export const jsonBody = express.json({ limit: MAX_BODY_BYTES, type: () => true });
