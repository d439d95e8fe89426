import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';

interface Service {
  ports?: { host_ip?: string }[];
  environment?: Record<string, string>;
  networks: object;
}

const { services } = JSON.parse(
  execFileSync('docker-compose', ['--env-file', '/dev/null', 'config', '--format', 'json'], {
    cwd: new URL('../..', import.meta.url),
    env: { PATH: process.env.PATH, OPENAI_API_KEY: 'sk-secret', SUPER_AGENT_TOKEN: 'owner-secret' },
    encoding: 'utf8',
  }),
) as { services: Record<string, Service> };

test('every port is published on loopback only', () => {
  const published = Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map((port) => [name, port.host_ip]),
  );
  expect(published).toEqual(['api', 'api', 'temporal', 'temporal-ui'].map((name) => [name, '127.0.0.1']));
});

test('the daemon, where commands run, gets no secret', () => {
  expect(services.worker?.environment).toMatchObject({ OPENAI_API_KEY: 'sk-secret' });
  expect(Object.keys(services.daemon!.environment!).sort()).toEqual(['SUPER_AGENT_GATEWAY_URL']);
});

test('the daemon shares a network with the API alone', () => {
  const own = Object.keys(services.daemon!.networks);
  const neighbours = Object.entries(services).filter(([, { networks }]) => own.some((name) => name in networks));
  expect(neighbours.map(([name]) => name)).toEqual(['api', 'daemon']);
});
