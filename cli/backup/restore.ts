import { KEYS_FILE } from '../../runtime/env-file.js';
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ticketsOn } from '../../daemon/cleanup.js';
import { openDisk } from '../../daemon/disk.js';
import { findWorkdir } from '../../daemon/workdir.js';
import type { BackupHeader, DatabaseRecord } from '../../domain/operations/backup.js';
import { Refusal } from '../../domain/errors.js';
import { count } from '../../domain/text.js';
import type { Environment } from '../../runtime/environment.js';
import { userPath } from '../../runtime/user-files.js';
import { privateFolder } from '../../runtime/files.js';
import { prepareRestored } from '../../store/operations/backup/prepare-restored.js';
import { load } from '../../store/operations/backup/load.js';
import { newestFormat } from '../../store/migrate.js';
import { query } from '../../store/sql.js';
import { stripControls } from '../client/terminal.js';
import { takeHome } from '../home.js';
import { readArchive } from './archive.js';
import { withNewDatabase } from '../database.js';
import { HomeUnpacker } from './unpack-home.js';

/** Reads the whole file, so that damage anywhere in it is found before anything is touched. */
async function verify(file: string): Promise<BackupHeader> {
  let header: BackupHeader | undefined;
  for await (const record of readArchive(file)) {
    if (header) continue;
    if (record.kind !== 'super-agent backup') break;
    if (record.format > (await newestFormat()))
      throw new Refusal(
        `${file} has format ${record.format}, from a newer Super-agent; upgrade this one to restore it.`,
      );
    header = record;
  }
  if (!header) throw new Refusal(`${file} was not written by "super-agent backup".`);
  return header;
}

async function unpack(file: string, unpacker: HomeUnpacker): Promise<void> {
  for await (const record of readArchive(file)) if ('path' in record) unpacker.add(record);
  unpacker.finish();
}

async function* databaseRecords(file: string): AsyncGenerator<DatabaseRecord> {
  for await (const record of readArchive(file)) {
    if ('path' in record) return;
    if (record.kind === 'space' || record.kind === 'rows' || record.kind === 'sequence') yield record;
  }
}

/** The repositories and folders that Tickets were working on, and that this machine lacks. */
function missingWorkspaces(home: string): string[] {
  const disk = openDisk(home);
  const workdirs = ticketsOn(disk).flatMap((ticket) => findWorkdir(disk, ticket) ?? []);
  const needed = workdirs
    .filter(({ cleaned }) => !cleaned)
    .flatMap((workdir) => [workdir, ...(workdir.others ?? [])])
    .map(({ clone, folder }) => clone?.source ?? folder);
  return [...new Set(needed)].filter((path) => !existsSync(path));
}

export async function restore(env: Environment, given: string, { json }: { json?: boolean }): Promise<void> {
  const file = userPath(given);
  const header = await verify(file);
  await takeHome(env);
  const home = realpathSync.native(env.SUPER_AGENT_HOME);
  const staging = join(home, 'restoring');
  const clear = () => rmSync(staging, { recursive: true, force: true });
  clear();

  const unpacker = new HomeUnpacker(privateFolder(staging), header.home, home);
  const { openTickets, kept } = await unpack(file, unpacker)
    .then(() =>
      withNewDatabase(env, async (client) => {
        await load(client, header.format, databaseRecords(file));
        // The files are moved in before the commit. After a crash between the two, the database is still empty and the
        // restore can be run again.
        const outcome = { openTickets: await prepareRestored(client, header, home), kept: unpacker.moveIn() };
        await query(client, 'COMMIT');
        return outcome;
      }),
    )
    .finally(clear);

  const missing = missingWorkspaces(home);
  if (json) return console.log(JSON.stringify({ format: header.format, at: header.at, openTickets, kept, missing }));
  const what = header.space === undefined ? 'the backup' : `the space ${stripControls(header.space)} as`;
  console.log(`Restored ${what} of ${header.at}, with ${count(openTickets, 'open Ticket')}.`);
  if (kept.length > 0) console.log(`${home} had ${count(kept.length, 'file')} of it already, and keeps its own.`);
  for (const path of missing) console.log(`Tickets were working on ${path}; put it back there before you start.`);
  console.log(
    header.space === undefined
      ? `Make sure that the old instance is stopped, bring its .env and the ${KEYS_FILE} of its home, and run "super-agent start".`
      : 'Make sure that the space is closed where it was, give this instance its keys, and run "super-agent start". Then make new tokens, and revoke and add each machine.',
  );
}
