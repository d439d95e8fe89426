import { expect, test } from '@jest/globals';
import { demoEnvironment } from '../../cli/demo/environment.js';
import { endpointsOf } from '../../runtime/endpoints.js';
import { parseEnvironment } from '../../runtime/environment.js';

test('the demo keeps nothing that leads to a configured service', () => {
  const address = 'https://configured.example';
  const providers = ['ROUTER', 'WORKER', 'WATCHDOG'].flatMap((role) => [role, `${role}_FALLBACK`]).concat('FALLBACK');
  const real = parseEnvironment({
    ...Object.fromEntries(providers.map((name) => [`SUPER_AGENT_${name}_BASE_URL`, address])),
    ...Object.fromEntries(providers.map((name) => [`SUPER_AGENT_${name}_MODEL`, 'configured'])),
    OPENAI_API_KEY: 'configured',
    SLACK_BOT_TOKEN: 'configured',
    SUPER_AGENT_ALARM_URL: address,
    TEMPORAL_UI_URL: address,
  });
  const modelUrl = 'http://127.0.0.1:1/v1';
  const env = demoEnvironment(real, { home: '/demo', token: 'token', modelUrl });

  expect(JSON.stringify(env)).not.toContain('configured');
  expect(Object.values(endpointsOf(env)).map(({ baseUrl }) => baseUrl)).toEqual([modelUrl, modelUrl, modelUrl]);
});
