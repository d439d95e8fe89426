import type { Router } from 'express';
import { SYSTEM } from '../../domain/api/system.js';
import { settingsJsonSchema } from '../../domain/settings/json-schema.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import { openApiDocument } from '../openapi.js';
import { routes, serve } from '../serve.js';

/** They say nothing of this instance but its address, and editors send no token. Each is made when first asked for. */
export function schemaRoutes(env: Environment): Router {
  let api: object | undefined;
  let settings: object | undefined;
  return routes(
    serve(SYSTEM.getOpenApi, () => ({ ...(api ??= openApiDocument(apiUrl(env))) })),
    serve(SYSTEM.getSettingsSchema, () => ({ ...(settings ??= settingsJsonSchema()) })),
  );
}
