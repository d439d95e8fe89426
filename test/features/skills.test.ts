import { cpSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import type { Skill } from '../../domain/calls/results.js';
import { useAgent } from '../support/agent.js';
import { repository, scratch } from '../support/files.js';
import { tool } from '../support/model.js';

const workspace = repository({
  '.agents/skills/release/SKILL.md':
    '---\nname: release\ndescription: >\n  Cut a\n  release.\n---\nTag it, then wait.\n',
  '.agents/skills/windows/SKILL.md': '\uFEFF---\r\nname: windows\r\ndescription: Use when: it is CRLF\r\n---\r\nBody',
  '.agents/skills/README.md': 'No skill.',
  '.claude/skills/bare/SKILL.md': '# No front matter\n',
});
const agent = useAgent({ workspaces: [workspace] });

test("the repository's and the machine's skills are listed by name, and read on demand", async () => {
  const own = scratch({
    'skills/release/SKILL.md': '---\ndescription: Overruled by the repository.\n---\n',
    'skills/oncall/SKILL.md': '---\ndescription: Page someone.\n---\n',
  });
  cpSync(own, agent.home, { recursive: true });

  const task = await agent.task('cut a release');
  const { cards, body } = await task.next();
  const skills = cards.find(({ kind }) => kind === 'workspace')?.skills as Skill[];
  expect(skills.map(({ name, description }) => `${name}: ${description}`)).toEqual([
    'release: Cut a release.',
    'windows: Use when: it is CRLF',
    'bare: # No front matter',
    'oncall: Page someone.',
  ]);
  expect(JSON.stringify(body)).not.toContain('Tag it');
  expect(await task.use(tool('read', { path: skills[0]!.path }))).toContain('Tag it, then wait.');
});
