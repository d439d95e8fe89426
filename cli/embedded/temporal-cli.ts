/** Finds Temporal's command-line program, which holds the dev server and its Web UI, or fetches it once. */
import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { hasCode, messageOf, Refusal } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { proxyFor } from '../../runtime/proxy.js';
import { userPath } from '../../runtime/user-files.js';

const FETCH_TIMEOUT_MS = 600_000;
const DOWNLOAD_HOST = { host: 'temporal.download', port: 443 };

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'EACCES', 'ENOTDIR')) return false;
    throw error;
  }
}

function onPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(isProgram);
}

async function fromCondaForge(micromamba: string, scratch: string): Promise<string> {
  const prefix = join(scratch, 'conda');
  await execa(
    micromamba,
    ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge', 'temporalio-cli'],
    { timeout: FETCH_TIMEOUT_MS },
  );
  return join(prefix, 'bin', 'temporal');
}

/** The SDK offers its download only as a step of starting a test server. */
async function fromOfficialDownload(scratch: string): Promise<string> {
  const { TestWorkflowEnvironment } = await import('@temporalio/testing');
  const server = await TestWorkflowEnvironment.createLocal({
    server: { executable: { type: 'cached-download', downloadDir: scratch } },
  });
  await server.teardown();
  const name = readdirSync(scratch).find((each) => each.startsWith('temporal'));
  if (!name) throw new Error('the download left no program behind');
  return join(scratch, name);
}

export async function findTemporalCli(
  configured: string | undefined,
  tell: (progress: string) => void,
): Promise<string> {
  if (configured) {
    const program = (configured.includes('/') ? undefined : onPath(configured)) ?? userPath(configured);
    if (!isProgram(program))
      throw new Refusal(`TEMPORAL_CLI names ${configured}, which is not a program; correct it or unset it.`);
    return program;
  }
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'super-agent');
  const cached = join(cache, 'temporal');
  const present = onPath('temporal') ?? (existsSync(cached) ? cached : undefined);
  if (present) return present;

  const micromamba = onPath('micromamba');
  const sources = [
    ...(micromamba ? [{ name: 'conda-forge', fetch: (scratch: string) => fromCondaForge(micromamba, scratch) }] : []),
    { name: 'temporal.io', fetch: fromOfficialDownload },
  ];
  mkdirSync(cache, { recursive: true });
  const failures: string[] = [];
  for (const { name, fetch } of sources) {
    tell(`Fetching Temporal from ${name}, once…`);
    const scratch = mkdtempSync(join(cache, 'fetch-'));
    try {
      // Copied and then renamed, so that the cache never holds half a program.
      copyFileSync(await fetch(scratch), join(scratch, 'whole'));
      renameSync(join(scratch, 'whole'), cached);
      return cached;
    } catch (error) {
      failures.push(`${name}: ${oneLine(messageOf(error), 200)}`);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
  // Both downloaders read the proxy's variables by themselves, and neither says when the proxy is at fault.
  const proxy = proxyFor(DOWNLOAD_HOST);
  throw new Refusal(
    `Could not fetch Temporal${proxy ? ` through ${proxy.name}` : ''} (${failures.join('; ')}); install its CLI and put it on the PATH, or set TEMPORAL_CLI or TEMPORAL_ADDRESS.`,
  );
}
