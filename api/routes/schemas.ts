import type { Router } from 'express';
import { SYSTEM } from '../../domain/api/system.js';
import { settingsJsonSchema } from '../../domain/settings/json-schema.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import { openApiDocument } from '../openapi.js';
import { routes, serve } from '../serve.js';

/**
 * The schemas need no token, since editors send none and they reveal only the instance's address. Each is built on
 * first use.
 */
export function schemaRoutes(env: Environment): Router {
  let api: object | undefined;
  let settings: object | undefined;
  return routes(
    serve(SYSTEM.getOpenApi, () => ({ ...(api ??= openApiDocument(apiUrl(env))) })),
    serve(SYSTEM.getSettingsSchema, () => ({ ...(settings ??= settingsJsonSchema()) })),
  );
}
