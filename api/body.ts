import express, { type RequestHandler } from 'express';
import { MAX_SETTINGS_CHARS } from '../domain/settings/yaml-document.js';

const MAX_BODY_BYTES = 1024 * 1024;

const upTo = (limit: number) => express.json({ limit, type: () => true });
const usual = upTo(MAX_BODY_BYTES);
/** In UTF-8, a character of a name takes up to three bytes. */
const ofSettings = upTo(3 * MAX_SETTINGS_CHARS);

/** Parses every body as JSON, since `curl -d` labels JSON as a form. Other sites' requests are refused before this. */
export const jsonBody: RequestHandler = (request, response, next) =>
  (request.originalUrl.startsWith('/v1/settings') ? ofSettings : usual)(request, response, next);
