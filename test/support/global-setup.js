// Runs before every jest run. It makes the folder for scratch files, and finds the programs that tests start.
import { existsSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { findTemporalCli } from '../../dist/cli/temporal-cli.js';

const DEBIAN = '/usr/lib/postgresql';

function findPostgres() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  const programs = (folder) => ['initdb', 'postgres'].map((name) => join(folder, name));
  return [...process.env.PATH.split(delimiter), ...debian].find((folder) => programs(folder).every(existsSync));
}

export default async function setUp() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'sa-')));
  process.on('exit', () => rmSync(root, { recursive: true, force: true }));
  process.env.TEST_ROOT = root;
  process.env.TEST_TEMPORAL_CLI = await findTemporalCli(process.env.TEMPORAL_CLI, console.error);
  process.env.TEST_POSTGRES_BIN = findPostgres() ?? '';
}
