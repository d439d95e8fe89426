import { execFileSync } from 'node:child_process';
import { basename } from 'node:path';
import { expect, test } from '@jest/globals';
import { useAgent } from '../test/support/agent.js';
import { git, scratch } from '../test/support/files.js';
import { cloneOf } from '../test/support/repositories.js';
import { printTimings, timeOf } from './report.js';

const [FOLDERS, FILES_IN_EACH, RUNS] = [200, 500, 3];

function largeRepository(): string {
  const folder = scratch();
  git(folder, 'init', '--bare', '--initial-branch=main');
  git(folder, 'config', 'uploadpack.allowFilter', 'true');
  const files = Array.from({ length: FOLDERS * FILES_IN_EACH }, (_, n) => {
    const content = `export const value = ${n};\n`.repeat(40);
    return `M 644 inline part${n % FOLDERS}/${n}.js\ndata ${content.length}\n${content}`;
  });
  const input = `commit refs/heads/main\ncommitter Ada <ada@example.com> 0 +0000\ndata 5\nBegin\n${files.join('')}`;
  execFileSync('git', ['fast-import', '--quiet'], { cwd: folder, input });
  return folder;
}

const upstream = largeRepository();
const CHECKOUTS = { whole: cloneOf(upstream), sparse: cloneOf(upstream, '--filter=blob:none', '--sparse') };
git(CHECKOUTS.sparse, 'sparse-checkout', 'set', 'part0');
const agent = useAgent({ workspaces: Object.values(CHECKOUTS) });

test.each(Object.entries(CHECKOUTS))('a Ticket on a %s checkout of 100,000 files', async (kind, folder) => {
  const millis: Record<string, number[]> = { 'first step': [], diff: [], branch: [] };
  for (let run = 0; run < RUNS; run++) {
    const task = await agent.task(`${kind} ${run}`, {}, { workspace: basename(folder) });
    millis['first step']!.push(await timeOf(() => task.next()));
    await task.run('echo note > note.md && git add -A && git commit -qm Note');
    millis.diff!.push(await timeOf(() => task.diff()));
    millis.branch!.push(await timeOf(() => task.finish()));
    expect(git(folder, 'diff', '--name-only', 'HEAD', (await task.view()).branch!)).toBe('note.md');
  }
  for (const [name, each] of Object.entries(millis)) printTimings(`${kind}, ${name}`, each, [0.5]);
});
