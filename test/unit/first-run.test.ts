import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { namesForNewCalendar } from '../../cli/setup/channels.js';
import { Draft } from '../../cli/setup/draft.js';
import { serveFirstRun } from '../../cli/setup/first-run.js';
import { Supervisor } from '../../cli/supervisor.js';
import { modelChoice } from '../../domain/settings/setup.js';
import { parseEnvironment } from '../../runtime/environment.js';
import { scratch } from '../support/files.js';

test('once there is a model, start heeds nothing that the API sends', async () => {
  const home = scratch();
  const env = parseEnvironment({ SUPER_AGENT_HOME: home, SUPER_AGENT_MODEL: 'chosen' });
  const supervisor = new Supervisor(home, console.log, () => Promise.resolve());
  const answer = serveFirstRun({ env, workspaces: [], sandboxOff: false, mark: {} }, supervisor, console.log);
  const given = { baseUrl: 'http://127.0.0.1:1', model: 'other', folder: scratch() };
  for (const about of ['models', 'check', 'browse', 'finish'] as const)
    await expect(answer({ id: '1', about, given })).rejects.toThrow('The first run is over');
  expect(readdirSync(home)).toEqual([]);
});

test.each([
  ['localhost:11434/v1/', 'http://localhost:11434/v1'],
  [' models.example/v1/chat/completions ', 'https://models.example/v1'],
])('the address "%s" is understood', (baseUrl, meant) => {
  expect(modelChoice.parse({ baseUrl, model: 'm' }).baseUrl).toBe(meant);
});

test.each(['/srv/models', '~/models', './models'])('the path %s is not taken for a host', (baseUrl) => {
  expect(modelChoice.safeParse({ baseUrl, model: 'm' }).error?.message).toContain('expected an address');
});

test("a new calendar takes neither another's name nor its variable", () => {
  const yaml = `
people: [{ name: Ada, role: owner }]
calendars:
  - { name: calendar-1, owner: Ada, ics: 'https://calendar.example/ada.ics' }
  - { name: work, owner: Ada, ics: CALENDAR_FEED_3 }`;
  const draft = new Draft(parseEnvironment({ CALENDAR_FEED_2: 'https://calendar.example/old.ics' }), yaml);
  expect(namesForNewCalendar(draft)).toEqual({ name: 'calendar-4', ics: 'CALENDAR_FEED_4' });
});
