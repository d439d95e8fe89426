/** A space's own part of the settings: what it shows, and where a change of it is written. */
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { withListsOfSpaces } from '../../cli/doctor/live/spaces.js';
import { withCommand } from '../../domain/settings/set-ups.js';
import { parseSettings } from '../../domain/settings/settings.js';
import { changesOthers, ownText, withOwnKeys } from '../../domain/spaces/own-part.js';
import { settingsOf } from '../../domain/spaces/spaces.js';
import { TUNABLE, tune } from '../../domain/watchdog/tuning.js';

const YAML = `
people: [{ name: Ada, role: owner }, { name: Cy, slack: U2 }]
timezone: Europe/Berlin
repos: [acme/shop]
limits: { workers: 5, checkIn: 5m }
rules: &ours
  - { scope: tills, admit: ignore }
prompts: { router: Sell., channels: { web: Smile. } }
machines: { offlineAfter: 1m, onDemand: [{ name: box, start: boot }] }
spaces:
  - name: shop
    people: [Ada]
    repos: [acme/tills]
    prompts: { worker: Count. }
  - name: legal
    people: [cy]
    timezone: Asia/Tokyo
    repos: [acme/terms]
    limits: { workers: 2 }
    rules:
      # The clerks asked for this.
      - { scope: court, admit: request }
`;
const listing = (index: number, yaml = YAML) => ({ yaml, index, ids: {} });
const tuned = (index: number, path: string, value: unknown, yaml = YAML) => {
  const own = tune(ownText(listing(index, yaml)), { path, action: 'set', value });
  return withOwnKeys(listing(index, yaml), own, TUNABLE);
};

test.each([0, 1])('the part of space %i means what the space sees', (index) => {
  const whole = parseSettings(YAML);
  const own = parseSettings(ownText(listing(index)));
  const { spaceName, ...seen } = settingsOf(whole, whole.spaces[index], index === 0);
  expect(own).toEqual({ ...seen, operator: own.operator });
  expect(ownText(listing(index))).not.toMatch(index === 0 ? /Cy|legal|terms|court/ : /Ada|shop|tills|Sell|Smile|boot/);
});

test("a change goes to the space's own lines, and keeps their comments", () => {
  const later = tuned(1, 'rules.1', { bot: true, admit: 'ignore' });
  expect(later).toContain('The clerks asked for this.');
  expect(parseSettings(later).spaces[1]!.rules).toHaveLength(2);
  expect(changesOthers(listing(1), later)).toBe(false);

  const first = tuned(0, 'prompts.worker', 'Count twice.');
  expect(parse(ownText(listing(0, first)))).toMatchObject({ prompts: { router: 'Sell.', worker: 'Count twice.' } });
  expect(changesOthers(listing(0), first)).toBe(false);
});

test('a change that an anchor would carry into another space is found', () => {
  const shared = `${YAML}  - { name: yard, people: [], rules: *ours }\n`;
  expect(changesOthers(listing(0, shared), tuned(0, 'rules.0.admit', 'request', shared))).toBe(true);
  expect(changesOthers(listing(2, shared), tuned(2, 'rules.0.admit', 'request', shared))).toBe(false);
});

test("an accepted set-up goes to its project's entry, wherever the space has that", () => {
  const after = (project: Parameters<typeof withCommand>[1], index: number) =>
    parseSettings(withCommand(YAML, project, 'make', index));
  const prepared = [{ prepare: 'make' }];
  expect(after({ repo: 'acme/shop' }, 0).repos).toMatchObject(prepared);
  expect(after({ repo: 'acme/tills' }, 0).spaces[0]!.repos).toMatchObject(prepared);
  expect(after({ repo: 'acme/terms' }, 1).spaces[1]!.repos).toMatchObject(prepared);
  expect(after({ machine: 'desk', workspace: 'deeds' }, 1)).toMatchObject({
    workspaces: [],
    spaces: [{ workspaces: [] }, { workspaces: prepared }],
  });
});

test("a live doctor tries every space's lists, or those of the one that is named", () => {
  const tried = (only?: string) => withListsOfSpaces(parseSettings(YAML), only).repos.map(({ name }) => name);
  expect(tried()).toEqual(['acme/shop', 'acme/tills', 'acme/terms']);
  expect([tried('shop'), tried('Legal')]).toEqual([['acme/shop', 'acme/tills'], ['acme/terms']]);
  expect(() => tried('yard')).toThrow('no space called "yard"');
});
