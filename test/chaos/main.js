// `npm run chaos`. The run itself is a jest project, because that is where the tests' support code can be loaded.
import { spawnSync } from 'node:child_process';
import { program } from 'commander';

program
  .name('npm run chaos --')
  .description('Runs a mixed workload under random faults, then checks it from outside. See docs/chaos.md.')
  .option('--seed <number>', 'fixes the workload and the plan of faults', '1')
  .option('--topology <name>', 'embedded, or postgres with two APIs and two Temporal workers', 'embedded')
  .option('--triggers <number>', 'messages that people write (default: 1000)')
  .option('--tickets <number>', 'Tickets that they ask for (default: 100)')
  .option('--kills <number>', 'how often kill -9 strikes (default: 60)')
  .option('--parts <names...>', 'kill only these')
  .option('--without <guard>', 'a small run without one guard, which passes only if the checker objects')
  .option('--keep', 'keep the logs of a run that passes too')
  .parse();

const { status } = spawnSync('npm', ['run', '--silent', 'jest', '--', '--selectProjects', 'chaos', '--runInBand'], {
  stdio: 'inherit',
  env: { ...process.env, CHAOS_FLAGS: JSON.stringify(program.opts()) },
});
process.exitCode = status ?? 1;
