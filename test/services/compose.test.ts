import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { execaSync } from 'execa';
import { SECURITY_VARIABLES } from '../../runtime/temporal-variables.js';
import { scratch } from '../support/files.js';
import { unprivileged } from '../support/processes.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

interface Service {
  command?: string[];
  stop_grace_period?: string;
  ports?: { host_ip?: string }[];
  environment?: Record<string, string>;
  networks?: object;
  extra_hosts?: string[];
  volumes?: { source: string; target: string; read_only?: boolean }[];
  depends_on?: Record<string, { condition: string }>;
}

const { services } = JSON.parse(
  execFileSync('docker-compose', ['--env-file', '/dev/null', 'config', '--format', 'json'], {
    cwd: ROOT,
    env: {
      PATH: process.env.PATH,
      HOME: '/home/ada',
      OPENAI_API_KEY: 'sk-secret',
      SUPER_AGENT_TOKEN: 'owner-secret',
      TEMPORAL_API_KEY: 'temporal-secret',
      SUPER_AGENT_DRAIN_SECONDS: '90',
    },
    encoding: 'utf8',
  }),
) as { services: Record<string, Service> };

test('a new stack gets the settings of a first run', () => expect(services.api!.command).toContain('--first-run'));

test('every port is published on loopback only', () => {
  const published = Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map((port) => [name, port.host_ip]),
  );
  expect(published).toEqual(['api', 'api', 'temporal', 'temporal-ui'].map((name) => [name, '127.0.0.1']));
});

test('the daemon, where commands run, gets no secret', () => {
  expect(services.worker?.environment).toMatchObject({ OPENAI_API_KEY: 'sk-secret' });
  expect(Object.keys(services.daemon!.environment!).sort()).toEqual([
    'SUPER_AGENT_DRAIN_SECONDS',
    'SUPER_AGENT_GATEWAY_URL',
  ]);
});

test('the daemon shares a network with the API alone', () => {
  const own = Object.keys(services.daemon!.networks!);
  const neighbours = Object.entries(services).filter(([, { networks = {} }]) => own.some((name) => name in networks));
  expect(neighbours.map(([name]) => name)).toEqual(['api', 'daemon']);
});

const SERVER_PARTS = ['api', 'watchdog', 'worker'];
const servicesThat = (has: (service: Service) => unknown) =>
  Object.keys(services).filter((name) => has(services[name]!));

test("the server's parts, and not the daemon, get the keys and know the host by name", () => {
  const hasKeys = ({ volumes }: Service) => volumes?.some(({ source, read_only }) => source === 'keys' && read_only);
  expect(servicesThat(hasKeys)).toEqual(SERVER_PARTS);
  expect(servicesThat(({ depends_on }) => depends_on?.prepare?.condition.includes('completed'))).toEqual(SERVER_PARTS);
  expect(servicesThat(({ extra_hosts }) => extra_hosts?.includes('host.docker.internal=host-gateway'))).toEqual(
    SERVER_PARTS,
  );
  expect(servicesThat(({ volumes }) => volumes?.some(({ source }) => source === '/home/ada'))).toEqual(['prepare']);
});

test("the server's parts get every variable that secures the way to Temporal", () => {
  const hasAll = ({ environment = {} }: Service) => SECURITY_VARIABLES.every((name) => name in environment);
  expect(servicesThat(hasAll)).toEqual(SERVER_PARTS);
  expect(servicesThat(({ environment }) => environment?.TEMPORAL_API_KEY === 'temporal-secret')).toEqual(SERVER_PARTS);
});

test('Compose waits longer than a part may drain', () => {
  const waits = ({ environment, stop_grace_period }: Service) =>
    environment?.SUPER_AGENT_DRAIN_SECONDS === '90' && stop_grace_period === '1m40s';
  expect(servicesThat(waits)).toEqual(['api', 'daemon', 'watchdog', 'worker']);
});

const asRoot = process.getuid?.() === 0;

/** Runs the `prepare` service's script on folders that stand for its mounts. */
function prepare(files: Record<string, string>, variables: Record<string, string>) {
  const [mounts, keys] = [scratch(files), scratch()];
  mkdirSync(join(mounts, 'workspace'), { recursive: true });
  const places = { MOUNTS: mounts, KEYS: keys, OWNER: asRoot ? 'nobody' : userInfo().username };
  const env = { ...services.prepare!.environment, ...places, ...variables };
  const { stderr } = execaSync(join(ROOT, 'docker/prepare.sh'), {
    env: { PATH: process.env.PATH, ...env },
    extendEnv: false,
  });
  const copies = Object.fromEntries(readdirSync(keys).map((name) => [name, readFileSync(join(keys, name), 'utf8')]));
  return { stderr, copies, keys, workspaceOwner: statSync(join(mounts, 'workspace')).uid };
}

test.each([
  ['app key.pem', 'project/app key.pem'],
  ['./secrets/app.pem', 'project/secrets/app.pem'],
  ['~/Downloads/app.pem', 'keys/Downloads/app.pem'],
  ['/home/ada/app.pem', 'keys/app.pem'],
])('a key given as %s is copied for the parts', (GITHUB_APP_PRIVATE_KEY, file) => {
  expect(prepare({ [file]: 'key' }, { GITHUB_APP_PRIVATE_KEY })).toMatchObject({
    stderr: '',
    copies: { GITHUB_APP_PRIVATE_KEY: 'key' },
  });
});

test('a key given as text is left alone, and one that cannot be found is named with the remedy', () => {
  const { stderr, copies } = prepare(
    {},
    { GITHUB_APP_PRIVATE_KEY: '-----BEGIN\nkey', SUPER_AGENT_TLS_KEY: '/srv/tls.key' },
  );
  expect(copies).toEqual({});
  expect(stderr).toMatch(/^SUPER_AGENT_TLS_KEY names no file .*KEYS_FOLDER.*$/);
});

(asRoot ? test : test.skip)("root's workspace is handed over only if it is empty", () => {
  expect(prepare({}, {}).workspaceOwner).toBe(unprivileged()!.uid);
  expect(prepare({ 'workspace/a.txt': '' }, {}).workspaceOwner).toBe(0);
});

/** The environment that the image's command gives to Node. */
function environmentInImage(given: Record<string, string | undefined>): string[] {
  const programs = scratch({ node: '#!/bin/sh\nenv\n' });
  chmodSync(join(programs, 'node'), 0o755);
  const env = { PATH: `${programs}:${process.env.PATH}`, ...given };
  return execaSync(join(ROOT, 'docker/super-agent.sh'), { env, extendEnv: false }).stdout.split('\n');
}

test("the stack's own Temporal is reached without another's key, and another with its key and files", () => {
  const { keys } = prepare({ 'project/ca.pem': 'authority' }, { TEMPORAL_TLS_CA: 'ca.pem' });
  const at = (address: object) => environmentInImage({ ...services.worker!.environment, KEYS: keys, ...address });
  for (const address of [{}, { TEMPORAL_ADDRESS: 'localhost:7401' }])
    expect(at(address)).toEqual(
      expect.arrayContaining(['TEMPORAL_ADDRESS=temporal:7233', 'TEMPORAL_TLS=false', 'TEMPORAL_API_KEY=']),
    );
  expect(at({ TEMPORAL_ADDRESS: 'temporal.example.test' })).toEqual(
    expect.arrayContaining([
      ...['TEMPORAL_ADDRESS=temporal.example.test', 'TEMPORAL_TLS=', 'TEMPORAL_API_KEY=temporal-secret'],
      `TEMPORAL_TLS_CA=${keys}/TEMPORAL_TLS_CA`,
    ]),
  );
});

test("in the image, the command takes the copied keys, and finds the host's model and proxy", () => {
  const { keys } = prepare({ 'project/app.pem': 'key' }, { GITHUB_APP_PRIVATE_KEY: 'app.pem' });
  const env = {
    ...{ KEYS: keys, GITHUB_APP_PRIVATE_KEY: 'app.pem' },
    LOOPBACK_HOST: services.worker!.environment!.LOOPBACK_HOST,
    OPENAI_BASE_URL: 'http://localhost:11434/v1',
    SUPER_AGENT_ROUTER_BASE_URL: 'https://localhost.example.test/v1',
    https_proxy: 'ada:p@ss@127.0.0.1:7890',
  };
  expect(environmentInImage(env)).toEqual(
    expect.arrayContaining([
      `GITHUB_APP_PRIVATE_KEY=${keys}/GITHUB_APP_PRIVATE_KEY`,
      'OPENAI_BASE_URL=http://host.docker.internal:11434/v1',
      'SUPER_AGENT_ROUTER_BASE_URL=https://localhost.example.test/v1',
      'https_proxy=ada:p@ss@host.docker.internal:7890',
    ]),
  );
});

test('the workflow for macOS and Compose passes actionlint', () => {
  const workflow = '.github/workflows/platforms.yml';
  expect(execaSync('actionlint', [workflow], { cwd: ROOT, reject: false })).toMatchObject({ stdout: '', exitCode: 0 });
});
