import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { settingsTool } from '../../activities/watchdog/tuning.js';
import { personNamed, stranger } from '../../domain/people/people.js';
import { createIntake } from '../../intake/index.js';
import { useStore } from '../support/store.js';

const [{ db }, { db: other }] = await Promise.all([useStore(), useStore()]);

test('two databases with the same version of settings are told apart', async () => {
  for (const [name, store] of Object.entries({ One: db, Two: other }))
    await store.transaction((tx) => tx.settings.save(`name: ${name}`, 'test'));
  for (const [name, store] of Object.entries({ One: db, Two: other }))
    expect(await store.read.settings.current()).toMatchObject({ name, version: 1 });
});

test("a flood from one author keeps its order, and another's message does not wait for all of it", async () => {
  const intake = createIntake(other);
  const stored: string[] = [];
  const write = async (author: string, text: string) => {
    await intake.accept({ channel: 'web', author: stranger(author), event: 'message', text, addressed: false });
    stored.push(text);
  };
  const flood = Array.from({ length: 64 }, (_, n) => `Flood ${n}`);
  await Promise.all([...flood.map((text) => write('Mallory', text)), write('Sam', 'Hello')]);
  expect(stored.indexOf('Hello')).toBeLessThanOrEqual(32);
  expect(stored.filter((text) => text !== 'Hello')).toEqual(flood);
});

test("settings can list 5,000 people with their accounts, and the Watchdog's model is spared the list", async () => {
  const people = Array.from({ length: 5000 }, (_, n) => ({
    name: `Person ${n}`,
    slack: `U${n}`,
    email: `person.${n}@example.test`,
  }));
  const yaml = stringify({ name: 'Lee', people });
  await db.transaction((tx) => tx.settings.save(yaml, 'test'));
  expect(personNamed(await db.read.settings.current(), 'PERSON 4999')).toEqual({
    id: expect.stringMatching(/^per_/),
    name: 'Person 4999',
    role: 'member',
  });
  expect(await settingsTool.run({}, { draft: { before: yaml, after: yaml } })).toMatch(/^.{0,200}name: Lee.{0,200}$/);
});
