import { expect, test } from '@jest/globals';
import { Validator } from '@seriousme/openapi-schema-validator';
import { createApp, type AppDependencies } from '../../api/app.js';
import type { Authenticate } from '../../api/auth.js';
import type { Inspector } from '../../api/inspections.js';
import { openApiDocument } from '../../api/openapi.js';
import { routesOfSpace } from '../../api/spaces/routes.js';
import { connectChannels } from '../../channels/index.js';
import { loadEnvironment } from '../../runtime/environment.js';
import type { Database, Spaces } from '../../store/database.js';

const document = openApiDocument('http://127.0.0.1:7400');

interface Layer {
  route?: { path: string | RegExp; methods: object };
  handle: { stack?: Layer[] };
  /** Express keeps no record of where a router is mounted, except that this is set at the root. */
  slash: boolean;
  match(path: string): boolean;
}

/** The one route whose path is a pattern serves the dashboard's page. */
function routesIn(stack: Layer[], prefix = ''): string[] {
  return stack.flatMap((layer) => {
    const { route, handle, slash } = layer;
    if (handle.stack) return routesIn(handle.stack, slash ? prefix : layer.match('/v1') ? '/v1' : '(elsewhere)');
    if (typeof route?.path !== 'string') return [];
    const path = prefix + route.path.replace(/:(\w+)/g, '{$1}');
    return Object.keys(route.methods).map((method) => `${method} ${path}`);
  });
}

test('the document is valid OpenAPI 3.1', async () => {
  const validator = new Validator();
  expect(await validator.validate(JSON.parse(JSON.stringify(document)) as Record<string, unknown>)).toEqual({
    valid: true,
  });
  expect(validator.version).toBe('3.1');
});

test('it has every route that the API serves, and no other', async () => {
  const channelsOn = { GITHUB_WEBHOOK_SECRET: 'x', SLACK_BOT_TOKEN: 'x', FEISHU_APP_ID: 'x', FEISHU_APP_SECRET: 'x' };
  const env = { ...loadEnvironment(), ...channelsOn };
  // No request is made, so nothing behind the routes is needed.
  const db = { feed: { subscribe: () => () => {} } } as unknown as Database;
  const spaces = { first: db, list: () => Promise.resolve([]) } as unknown as Spaces;
  const dependencies = { env, channels: (await connectChannels(env)).channels } as AppDependencies;
  const { app } = createApp(spaces, dependencies);
  const { router } = routesOfSpace(db, { ...dependencies, inspector: {} as Inspector }, {} as Authenticate);
  const described = Object.entries(document.paths!).flatMap(([path, item]) =>
    Object.keys(item).map((method) => `${method} ${path}`),
  );
  expect(routesIn([...app.router.stack, ...router.stack] as unknown as Layer[]).sort()).toEqual(described.sort());
});

test('the routes that are served in a space refer to one parameter for it, beside their own', () => {
  const parametersOf = (path: string) => document.paths![path]!.get!.parameters ?? [];
  const space = { $ref: '#/components/parameters/space' };
  expect(parametersOf('/v1/tickets')).toEqual(
    expect.arrayContaining([space, expect.objectContaining({ name: 'limit' })]),
  );
  for (const path of ['/v1/settings', '/metrics', '/healthz']) expect(parametersOf(path)).not.toContainEqual(space);
});
