import { expect, test } from '@jest/globals';
import { carryOver, editSettings, settingsEdit } from '../../domain/settings/edits.js';

const YAML = `# Our team
people:
  # She pays for it.
  - name: Ada
    role: owner # for now
  - { name: Bo, slack: U1 }

rules:
  - { scope: dev, admit: candidate } # noisy
  - { bot: true, admit: ignore }
prompts:
`;
const ada = { name: 'Ada', role: 'owner' };

test('an edit changes its own lines, and keeps every comment', () => {
  expect(editSettings(YAML, { op: 'set', path: ['people', 0], was: ada, value: { ...ada, role: 'member' } })).toBe(
    YAML.replace('role: owner', 'role: member'),
  );
  expect(editSettings(YAML, { op: 'remove', path: ['people', 1], was: { slack: 'U1', name: 'Bo' } })).toBe(
    YAML.replace('  - { name: Bo, slack: U1 }\n', ''),
  );
  expect(
    editSettings(YAML, { op: 'move', path: ['rules', 0], to: 1, was: { scope: 'dev', admit: 'candidate' } }),
  ).toContain('admit: ignore }\n  - { scope: dev, admit: candidate } # noisy\n');
});

test('what is missing on the way is made', () => {
  expect(editSettings(YAML, { op: 'set', path: ['prompts', 'channels', 'web'], value: 'Be brief.' })).toBe(
    `${YAML}  channels:\n    web: Be brief.\n`,
  );
  for (const empty of ['', '# Nothing yet\n', '---\n# Nothing yet\n', 'people:\n', 'people: []\n']) {
    const yaml = editSettings(empty, { op: 'append', path: ['people'], value: ada });
    expect(yaml).toContain('people:\n  - name: Ada\n    role: owner\n');
    expect(yaml.includes('# Nothing yet')).toBe(empty.includes('#'));
  }
});

test('text stays text', () => {
  const value = 'a: b\npeople: [{ name: Eve, role: owner }] # x';
  const yaml = editSettings(YAML, { op: 'set', path: ['prompts', 'router'], value });
  expect(editSettings(yaml, { op: 'remove', path: ['prompts', 'router'], was: value })).not.toContain('Eve');
});

test('an edit of what someone else has changed, or moved, is refused', () => {
  expect(() => editSettings(YAML, { op: 'remove', path: ['people', 1], was: ada })).toThrow(
    'changed people.1 meanwhile',
  );
  expect(() => editSettings(YAML, { op: 'set', path: ['people', 0], value: ada })).toThrow('meanwhile');
});

test('an edit that has no place, or would break a reference, is refused', () => {
  for (const key of ['Ada', 7])
    expect(() => editSettings(YAML, { op: 'set', path: ['people', key], value: ada })).toThrow('has no item');
  const yaml = 'people: [{ name: &her Ada }]\nrules: [{ author: *her, admit: ignore }]\n';
  expect(() => editSettings(yaml, { op: 'remove', path: ['people', 0], was: { name: 'Ada' } })).toThrow('*her refers');
});

test('a change is carried over to a text that has changed elsewhere, and to no other', () => {
  const mine = YAML.replace('scope: dev', 'scope: ops');
  const theirs = YAML.replace('# Our team', '# Our team\nname: pat');
  expect(carryOver(YAML, mine, theirs)).toBe(theirs.replace('scope: dev', 'scope: ops'));
  expect(carryOver(YAML, mine, YAML.replace('scope: dev', 'scope: qa'))).toBeUndefined();
});

test('an edit of stored settings with a circular alias takes that alias out', () => {
  const yaml = 'models:\n  profiles:\n    - { name: m, extra: &x { seed: 1, self: *x } }\n';
  const was = { name: 'm', extra: { seed: 1 } };
  expect(editSettings(yaml, { op: 'set', path: ['models', 'profiles', 0], was, value: { ...was, name: 'n' } })).toBe(
    'models:\n  profiles:\n    - { name: n, extra: &x { seed: 1 } }\n',
  );
});

test('a value that is nested too deeply is refused, and a change of thousands of lines is a conflict', () => {
  const value: unknown = JSON.parse('['.repeat(50_000) + ']'.repeat(50_000));
  expect(settingsEdit.safeParse({ op: 'set', path: ['name'], value }).error?.issues).toMatchObject([
    { path: ['value'], message: expect.stringContaining('at most 50 deep') },
  ]);
  expect(carryOver(YAML, YAML + '# more\n'.repeat(3000), `name: pat\n${YAML}`)).toBeUndefined();
});
