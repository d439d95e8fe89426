/** Finds out whether commands can be sandboxed here, by trying: installed programs prove little. */
import { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { messageOf } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { privateFolder } from '../../runtime/files.js';
import { openDisk } from '../disk.js';
import { inheritedEnvironment } from '../environment.js';
import { Job } from '../jobs/job.js';
import { realLocation } from '../paths.js';
import { toolchainPaths } from '../policy/toolchains.js';

const PATIENCE_MS = 30_000;
const LINUX_PROGRAMS = { bwrap: 'bubblewrap', socat: 'socat', rg: 'ripgrep' };

function missingPackages(): string[] {
  const folders = (inheritedEnvironment().PATH ?? '').split(delimiter);
  return Object.entries(process.platform === 'linux' ? LINUX_PROGRAMS : {}).flatMap(([program, name]) =>
    folders.some((folder) => existsSync(join(folder, program))) ? [] : name,
  );
}

/** Undefined if it works; otherwise how to get it. */
export async function probeSandbox(): Promise<string | undefined> {
  const missing = missingPackages();
  if (missing.length > 0)
    return `install ${missing.join(', ')} (as in "sudo apt install ${missing.join(' ')}"), then restart`;

  const home = realpathSync(mkdtempSync(join(tmpdir(), 'sa-probe-')));
  const disk = openDisk(home);
  const { work, jobs } = disk.space('tkt_probe');
  const reach = {
    read: [...toolchainPaths().map(realLocation), jobs],
    write: [privateFolder(work)],
    hidden: [home],
    frozen: [],
    hosts: [],
    secrets: [],
    sockets: false,
  };
  const job = new Job(disk, 'tkt_probe', 'job_probe');
  try {
    await job.launch(
      'test ! -e ../calls',
      {
        cwd: work,
        interactive: false,
        timeLimitMs: PATIENCE_MS,
        variables: {},
        confinement: { reach, sharers: 'probe', secretHosts: {}, variables: {} },
      },
      {},
    );
    const result = await job.result(Infinity);
    if (result.kind === 'ended' && result.ending.code === 0) return undefined;
    throw new Error('output' in result ? result.output : result.kind);
  } catch (error) {
    return `it does not start (${oneLine(messageOf(error), 200)}); see "No sandbox" in docs/machines.md`;
  } finally {
    await Job.stopAll(disk, 'shutdown');
    rmSync(home, { recursive: true, force: true });
  }
}
