import { once } from 'node:events';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { findChromium } from '../../daemon/browser/chromium.js';
import { imageTypeOf } from '../../domain/messages/images.js';
import { useAgents } from '../support/agent.js';
import { Gate, isAlive } from '../support/files.js';
import { background, MODEL_KEY } from '../support/model.js';
import { descendants } from '../support/processes.js';

const newAgent = useAgents({ embedded: true });
const sentence = (text: string) => ({ code: 1, output: expect.stringMatching(`^.*${text}.*\n$`) });

test('the demo plays the whole story from an empty home, and says that its model is scripted', async () => {
  const agent = await newAgent({
    env: { SUPER_AGENT_TOKEN: undefined, DATABASE_URL: 'postgres://127.0.0.1:1/unused' },
  });
  rmSync(agent.home, { recursive: true });
  agent.process = agent.spawn(['start', '--demo']);
  await agent.process.printed('Super-agent is running');
  await agent.process.printed('That was the demo');

  const { output } = agent.process;
  expect(output).toContain('SCRIPTED');
  expect(output).toMatch(/Stopped tkt_\w+ \(Run the soak test\)/);
  expect(output).toMatch(
    /Branch: `super-agent\/fix-failing-date-test-\w{4}`[^]*Count months from one[^]*^\+.*getUTCMonth\(\) \+ 1/m,
  );
  expect(output).toMatch(/lunch\?\nSam.*empty\nagent \(scripted\): About the empty cart.*\s+🧾 Receipt: .*\s+Branch: /);
  expect(output).toMatch(/🧾 Receipt: `node --test …` exited 0 on the delivered commit (\w{7})\.[^]*^\1 Count/m);
  if (findChromium(true)) expect(imageTypeOf(readFileSync(/chat and at (.+)/.exec(output)![1]!))).toBe('image/png');
  else expect(output).toContain('With Chromium the report would have a screenshot too');
  expect(agent.model.asks).toEqual([]);
  expect(output).toContain(`Temporal UI  http://127.0.0.1:${agent.port + 2}\n`);
  expect((await fetch(`http://127.0.0.1:${agent.port + 2}`)).status).toBe(200);
  expect((await agent.cli(['tickets', '--all'])).output).toContain('done');
  expect(statSync(join(agent.home, 'token')).mode & 0o077).toBe(0);
});

test('Ctrl-C leaves nothing running, and the Worker is told at the next start', async () => {
  // The shell holds these for other programs, and the embedded Temporal has no use for them.
  const env = { TEMPORAL_API_KEY: 'for-another-temporal', TEMPORAL_TLS_CERT: 'missing.pem' };
  const agent = await (await newAgent({ env })).start();
  const gate = new Gate();
  const task = await agent.task('interrupted');
  await task.step(background(gate.command));
  await task.reply('Waiting.');
  await gate.started();
  const pids = descendants(agent.process.child.pid!).map(({ pid }) => pid);
  expect(pids).toContain(gate.starts[0]);

  expect(await agent.process.stop()).toBe(0);
  expect(pids.filter(isAlive)).toEqual([]);
  await agent.start();
  let ask = await task.next();
  // The "Waiting." may not have been stored before the stop.
  if (ask.cards.length === 0) ask = await task.step('Waiting.');
  expect(ask.cards).toMatchObject([{ kind: 'job', result: expect.stringContaining('was shut down') }]);
  expect(gate.starts).toHaveLength(1);
});

test('with no model it says how to set one, and messages wait until .env has one', async () => {
  const agent = await (await newAgent({ env: { SUPER_AGENT_MODEL: undefined, OPENAI_API_KEY: undefined } })).start();
  await agent.process.printed('set SUPER_AGENT_MODEL and OPENAI_API_KEY');
  expect((await agent.request('/readyz')).status).toBe(503);
  const { thread } = await agent.say('anyone there?');
  await agent.hears(thread, 'Your message is saved');
  await agent.process.stop();

  writeFileSync(
    join(agent.folder, '.env'),
    `\uFEFFexport SUPER_AGENT_MODEL="scripted"\r\nOPENAI_API_KEY = ${MODEL_KEY} # mine\r\n`,
  );
  await agent.start();
  expect(await agent.allSaid(thread)).toEqual([expect.stringContaining('No model is configured'), 'ok']);
  expect((await agent.request('/readyz')).status).toBe(200);
});

test('a wrong key and a second instance each get one sentence', async () => {
  const agent = await (await newAgent()).start({ OPENAI_API_KEY: 'sk-mistyped' });
  await agent.process.printed('refused the model key: set a valid OPENAI_API_KEY');
  expect(agent.process.output + readFileSync(join(agent.home, 'logs/worker.log'), 'utf8')).not.toContain('sk-mistyped');
  expect(await agent.cli(['start'])).toEqual(sentence('already running.*another SUPER_AGENT_HOME'));
  expect(await agent.cli(['database'])).toEqual(sentence('Another process has the database'));
  expect((await agent.request('/healthz')).status).toBe(200);
});

test('a taken port, a missing workspace, bad settings and a bad TEMPORAL_CLI each get one sentence', async () => {
  const agent = await newAgent();
  for (const port of [agent.port, agent.port + 1]) {
    const squatter = createServer().listen(port, '127.0.0.1');
    await once(squatter, 'listening');
    const result = await agent.cli(['start']);
    await once(squatter.close(), 'close');
    expect(result).toEqual(sentence(`Port ${port} is taken.*SUPER_AGENT_PORT`));
  }
  expect(await agent.cli(['start', '--workspace', 'missing'])).toEqual(sentence('missing is not a folder'));
  expect(await agent.cli(['start'], { env: { TEMPORAL_CLI: './missing' } })).toEqual(sentence('not a program'));
  writeFileSync(agent.settingsFile, Buffer.from('name: Zoë', 'latin1'));
  expect(await agent.cli(['start', '--config', agent.settingsFile])).toEqual(sentence('saved as UTF-8'));
});
