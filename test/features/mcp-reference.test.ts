/** The protocol's own reference servers, below the rest of the system. */
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, expect, jest, test } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { McpServers } from '../../activities/mcp/servers.js';
import type { JsonObject } from '../../domain/models/json-schema.js';
import { settingsSchema } from '../../domain/settings/settings.js';
import { parseEnvironment } from '../../runtime/environment.js';
import { scratch } from '../support/files.js';
import { freePorts, NODE, Process } from '../support/processes.js';

const pathTo = (file: string) => fileURLToPath(new URL(file, import.meta.url));
const program = (name: string) => pathTo(`../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const stdio = (name: string, ...args: string[]) => ({
  name: 'it',
  command: process.execPath,
  args: [...NODE.slice(1), program(name), ...args],
});

const ajv = new Ajv2020({ strict: false, validateFormats: false });
const servers = new McpServers(parseEnvironment({}), () => Promise.resolve());
afterEach(() => void jest.restoreAllMocks());
afterAll(() => void servers.current(settingsSchema.parse({})));

async function connect(server: object) {
  const settings = settingsSchema.parse({ mcp: [server] });
  const { tools, problems } = await servers.catalogue(settings);
  for (const { definition } of tools) expect(ajv.validateSchema(definition.parameters) || ajv.errorsText()).toBe(true);
  const [link] = servers.current(settings);

  async function call(name: string, args: JsonObject): Promise<string> {
    const { fit } = tools.find(({ tool }) => tool === name)!;
    const options = { signal: new AbortController().signal, timeout: 60_000 };
    const { content, isError } = await link!.call(name, fit(args), options);
    const text = link!.redact(content.map((part) => (part.type === 'text' ? part.text : `[${part.type}]`)).join('\n'));
    return isError ? `Error: ${text}` : text;
  }
  return { call, problems };
}

test('"everything" on stdio: one tool is left out, and it gets the proxy, whose password no model sees', async () => {
  const proxy = { HTTPS_PROXY: 'http://ada:proxy-password@127.0.0.1:9', no_proxy: 'example.test' };
  jest.replaceProperty(process, 'env', { ...process.env, ...proxy, OPENAI_API_KEY: 'sk-ours' });
  const { call, problems } = await connect(stdio('everything'));
  expect(problems).toEqual([expect.stringMatching(/^Left out of [^;]*"simulate-research-query"[^;]*$/)]);
  expect(await call('get-sum', { a: '2', b: 0 })).toContain('2 and 0 is 2');
  expect(await call('get-annotated-message', { messageType: 'Success', includeImage: null })).toContain('success');
  expect(await call('get-tiny-image', {})).toContain('[image]');

  const environment = JSON.parse(await call('get-env', {})) as JsonObject;
  expect(environment).toMatchObject({ ...proxy, HTTPS_PROXY: "http://ada:[HTTPS_PROXY's password]@127.0.0.1:9" });
  expect(environment).not.toHaveProperty('OPENAI_API_KEY');
});

test('"everything" over HTTP is reached through the global fetch, which knows the proxy', async () => {
  const port = await freePorts();
  const preload = `--import=${pathTo('../support/listen-on-loopback.js')}`;
  const server = new Process([...NODE, preload, program('everything'), 'streamableHttp'], {
    cwd: scratch(),
    env: { PORT: String(port) },
  });
  try {
    await server.printed('listening');
    const fetched = jest.spyOn(globalThis, 'fetch');
    const { call } = await connect({ name: 'it', url: `http://127.0.0.1:${port}/mcp` });
    expect(await call('echo', { message: 'over HTTP' })).toBe('Echo: over HTTP');
    expect(JSON.stringify(fetched.mock.calls.map(([, init]) => init?.body))).toContain('over HTTP');
  } finally {
    await server.stop();
  }
});

test('"filesystem" gets an empty text as that, and edits that came as JSON text as a list', async () => {
  const folder = realpathSync(scratch({ note: 'keep drop\n' }));
  const path = join(folder, 'note');
  const { call, problems } = await connect(stdio('filesystem', folder));
  expect(problems).toEqual([]);
  await call('edit_file', { path, edits: JSON.stringify([{ oldText: ' drop', newText: '' }]), dryRun: 'false' });
  expect(readFileSync(path, 'utf8')).toBe('keep\n');
  expect(await call('read_text_file', { path, head: null, tail: '' })).toBe('keep\n');
  expect(await call('write_file', { path, content: null })).toMatch(/^Error: .*content/s);
});

test('"memory" gets nested lists, empty ones included', async () => {
  const { call, problems } = await connect({ ...stdio('memory'), env: { MEMORY_FILE_PATH: join(scratch(), 'graph') } });
  const entity = { name: 'Ada', entityType: 'person', observations: [] };
  await call('create_entities', { entities: entity });
  expect([problems, JSON.parse(await call('open_nodes', { names: 'Ada' }))]).toEqual([
    [],
    { entities: [entity], relations: [] },
  ]);
});

test('"sequential-thinking" takes a call in which every optional field is filled in', async () => {
  const { call, problems } = await connect(stdio('sequential-thinking'));
  const thought = { thought: 'Hm', thoughtNumber: 1, totalThoughts: 1, nextThoughtNeeded: false };
  const answer = await call('sequentialthinking', {
    ...thought,
    revisesThought: 0,
    branchFromThought: 0,
    branchId: '',
  });
  expect([problems, JSON.parse(answer)]).toEqual([[], expect.objectContaining({ thoughtNumber: 1 })]);
});
