/**
 * What an earlier version has stored must go on under this one. docs/testing.md says what to do if one of these fails.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import * as workflows from '../../workflows/index.js';
import { useAgents } from '../support/agent.js';
import { scratch } from '../support/files.js';
import { Process } from '../support/processes.js';
import { migrations, newestFormat, STORED, storedFormats, type Expected } from '../support/stored.js';
import { Task } from '../support/task.js';

const newAgent = useAgents({ embedded: true });

async function replay(histories: string): Promise<{ types: string[]; failures: string[] }> {
  const script = join(STORED, 'replay.js');
  const replaying = new Process([process.execPath, script, histories], { cwd: scratch(), env: {} });
  expect([await replaying.exited, replaying.output]).toEqual([0, expect.stringMatching(/\}\n$/)]);
  return JSON.parse(replaying.output.trim().split('\n').at(-1)!) as Awaited<ReturnType<typeof replay>>;
}

test('the present format is stored', () => {
  expect(storedFormats()).toContain(String(newestFormat()));
});

describe.each(storedFormats())('format %s', (format) => {
  const file = (name: string) => join(STORED, format, name);
  const unpacked = (name: string) => gunzipSync(readFileSync(file(name))).toString();
  const expected = JSON.parse(unpacked('expected.json.gz')) as Expected;

  test('its migrations are unchanged', () => {
    expect(migrations()).toMatchObject(expected.migrations);
  });

  test('its histories replay, and one of another version of the code would not', async () => {
    const histories = JSON.parse(unpacked('histories.json.gz')) as { workflowId: string }[];
    const router = JSON.stringify(histories.find(({ workflowId }) => workflowId === 'router'));
    const altered = {
      ...(JSON.parse(router.replaceAll('"grantSlots"', '"grantSeats"')) as object),
      workflowId: 'altered',
    };
    const folder = scratch({ 'all.json': JSON.stringify([...histories, altered]) });
    const { types, failures } = await replay(join(folder, 'all.json'));
    expect(failures).toEqual([expect.stringMatching(/^altered: .*grantSeats/)]);
    if (format === String(newestFormat())) expect(types).toEqual(Object.keys(workflows).sort());
  });

  test('its database opens whole, and its Tickets go on', async () => {
    const agent = await newAgent();
    expect(await agent.cli(['restore', file('database.backup.gz')])).toMatchObject({ code: 0 });
    agent.process = agent.spawn(['start', '--sandbox', 'off']);
    await agent.process.printed('Super-agent is running');
    for (const [path, answer] of Object.entries(expected.answers))
      expect(await agent.api('GET', path)).toMatchObject({ ...answer });

    for (const [{ id, thread, trigger }, known] of [
      [expected.waiting, 'echo teal'],
      [expected.done, 'only the big ones'],
    ] as const) {
      const task = new Task(agent, id, thread, trigger);
      await task.say('go on');
      const { body, cards } = await task.next();
      expect(JSON.stringify(body)).toContain(known);
      expect(cards).toContainEqual(expect.objectContaining({ text: 'go on' }));
    }

    if (format !== '8') return;
    // That format had one Router's transcript for everyone, so the team's Router and each person's begin anew.
    for (const more of [{ thread: 'after the upgrade' }, {}])
      await agent.allSaid((await agent.say('hello', more)).thread);
    const roles = agent.model.asksOf('router').map(({ body }) => body.messages.map(({ role }) => role));
    expect(roles).toEqual(Array(2).fill(['system', 'user']));
  });
});
