// Does once what every instance would otherwise do at its first start: find Temporal, and create an empty database.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findTemporalCli } from '../../dist/cli/temporal-cli.js';

export default async function setUp() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'sa-')));
  process.on('exit', () => rmSync(root, { recursive: true, force: true }));
  process.env.TEST_ROOT = root;
  process.env.TEST_TEMPORAL_CLI = await findTemporalCli(process.env.TEMPORAL_CLI, console.error);
  execFileSync(
    process.execPath,
    ['--liftoff-only', join(process.cwd(), 'bin/super-agent.js'), 'database', '--create'],
    {
      cwd: root,
      env: { SUPER_AGENT_HOME: root },
    },
  );
}
