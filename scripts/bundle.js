// Builds the command into the given folder. Node would otherwise find and read some thousand files at every start of every part.
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import { build } from 'rolldown';

/**
 * What most starts load, and packages whose CommonJS build may differ from the ES module that the source is checked against.
 * Others stay where npm put them, and are loaded with `require` when they are needed.
 */
const BUNDLED = [
  ...['activity', 'client', 'common', 'core-bridge', 'proto', 'worker', 'workflow'].map(
    (name) => `@temporalio/${name}`,
  ),
  ...['async-mutex', 'commander', 'cookie', 'cron-parser', 'diff', 'dotenv', 'execa', 'express', 'image-size', 'luxon'],
  ...['ms', 'openai', 'p-map', 'p-retry', 'p-timeout', 'pg', 'pino', 'undici', 'yaml', 'zod', 'zod-openapi'],
  ...['@exodus/bytes', 'bytes', 'escape-html', 'eventsource-parser', 'fastest-levenshtein', 'ini', 'ipaddr.js'],
  ...['marked', 'selfsigned', 'smol-toml', 'transliteration'],
  ...['auth-app', 'core', 'plugin-throttling', 'request-error', 'webhooks'].map((name) => `@octokit/${name}`),
  ...['@a2a-js/sdk', '@anthropic-ai/sdk', '@modelcontextprotocol/client', 'ical.js'],
];

const inWorker = (file) => resolve(createRequire(import.meta.url).resolve('@temporalio/worker'), '..', file);

/** Each is started by a file of its name, which runs it with the compile cache. */
const PROGRAMS = {
  main: 'cli/main.ts',
  runner: 'daemon/jobs/runner.ts',
  'web-converter': 'activities/web/converter.ts',
  'check-temporal-file': 'cli/embedded/check-temporal-file.ts',
  'workflow-thread': inWorker('workflow/workflow-worker-thread.js'),
};
/** Whoever can write there could change the packages too, so the cache is trusted no further than they are. */
const COMPILE_CACHE = 'node_modules/.cache/super-agent';

const [out] = process.argv.slice(2);
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const external = Object.keys(dependencies).filter((name) => !BUNDLED.includes(name));

/** Temporal's worker finds some of its own files by path. Its version is pinned, and no worker starts if this fails. */
const temporalFiles = {
  name: 'temporal-files',
  resolveId: (id, importer) =>
    id === './common' && importer.endsWith('/core-bridge/index.js')
      ? { id: '@temporalio/core-bridge/common.js', external: true }
      : null,
  transform: {
    filter: { id: [inWorker('worker.js'), inWorker('workflow/threaded-vm.js')] },
    handler: (code) => ({
      code: code
        .replace("require.resolve('./workflow-worker-thread')", "require.resolve('./workflow-thread.js')")
        .replace("require.resolve('./workflow-log-interceptor')", "'workflow-log-interceptor'"),
      map: null,
    }),
  },
};

await build({
  input: {
    ...Object.fromEntries(Object.entries(PROGRAMS).map(([name, source]) => [`${name}.code`, source])),
    'compile-cache': 'runtime/compile-cache.ts',
    // Tests run these by themselves.
    network: 'runtime/network.ts',
    pglite: 'cli/embedded/pglite.ts',
    'pglite-server': 'cli/embedded/pglite-server.ts',
    'temporal-cli': 'cli/embedded/temporal-cli.ts',
  },
  platform: 'node',
  external: [...[...external, 'pg-native'].map((name) => new RegExp(`^${name}(/|$)`)), 'webpack', 'memfs', 'unionfs'],
  plugins: [temporalFiles],
  output: {
    dir: `${out}/cli`,
    // Node 20 takes cached code for scripts, and not for ES modules or for a script that imports one.
    format: 'cjs',
    dynamicImportInCjs: false,
    strict: true,
    sourcemap: true,
    sourcemapExcludeSources: true,
    comments: false,
    keepNames: true,
    // One other character in a file doubles the memory that its source takes.
    charset: 'ascii',
  },
});
writeFileSync(`${out}/cli/package.json`, JSON.stringify({ type: 'commonjs' }));
for (const name of Object.keys(PROGRAMS)) {
  const paths = `__dirname + '/${name}.code.js', __dirname + '/../../${COMPILE_CACHE}'`;
  writeFileSync(`${out}/cli/${name}.js`, `require('./compile-cache.js').runCached(${paths});\n`);
}
// A running instance may be writing to it.
rmSync(COMPILE_CACHE, { recursive: true, force: true, maxRetries: 5 });

// The browser's driver runs in the sandbox, where only this one file of the installation is mounted beside Playwright.
await build({
  input: 'daemon/browser/driver/main.ts',
  platform: 'node',
  output: { file: `${out}/cli/browser-driver.mjs`, comments: false },
});
copyFileSync(createRequire(inWorker('worker.js')).resolve('source-map/lib/mappings.wasm'), `${out}/cli/mappings.wasm`);

// Bundling these now keeps webpack out of the Temporal worker's start and out of its memory.
const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('workflows/index.ts'),
  workflowInterceptorModules: [resolve('workflows/interceptors.ts')],
  logger: new DefaultLogger('WARN'),
  // The sources would be half of the bundle, of which every Temporal worker holds several copies.
  webpackConfigHook: (config) => ({ ...config, devtool: 'inline-nosources-source-map' }),
});
writeFileSync(`${out}/workflow-bundle.js`, code);
