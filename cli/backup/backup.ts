import { KEYS_FILE } from '../../runtime/env-file.js';
import { existsSync, statSync } from 'node:fs';
import { openDisk } from '../../daemon/disk.js';
import type { BackupRecord } from '../../domain/operations/backup.js';
import { Refusal } from '../../domain/errors.js';
import { count } from '../../domain/text.js';
import { type Environment, inHome } from '../../runtime/environment.js';
import { userPath } from '../../runtime/user-files.js';
import { dump } from '../../store/operations/backup/dump.js';
import { stripControls } from '../client/terminal.js';
import { writeArchive } from './archive.js';
import { withConnection } from '../database.js';
import { packHome } from './pack-home.js';

export interface BackupOptions {
  databaseOnly?: boolean;
  json?: boolean;
}

export async function backup(env: Environment, given: string | undefined, options: BackupOptions): Promise<void> {
  if (!env.DATABASE_URL && !existsSync(inHome(env, 'database')))
    throw new Refusal(`There is no database in ${env.SUPER_AGENT_HOME}; check SUPER_AGENT_HOME and DATABASE_URL.`);
  const at = new Date().toISOString();
  const file = userPath(given ?? `super-agent-${at.slice(0, 19).replaceAll(':', '')}.backup.gz`);
  const disk = openDisk(env.SUPER_AGENT_HOME);
  const warnings: string[] = [];
  let rows = 0;

  const format = await withConnection(env, async (client) => {
    const { format, records } = await dump(client);
    async function* everything(): AsyncGenerator<BackupRecord> {
      yield { kind: 'super-agent backup', format, at, home: disk.home };
      for await (const record of records) {
        if (record.kind === 'rows') rows += record.rows.length;
        yield record;
      }
      // The home is packed after the database, so that no Ticket's rows are newer than its folder.
      if (!options.databaseOnly) yield* packHome(disk, (warning) => warnings.push(warning));
    }
    await writeArchive(file, everything());
    return format;
  });

  const { size: bytes } = statSync(file);
  if (options.json) return console.log(JSON.stringify({ file, format, at, rows, bytes, warnings }));
  for (const warning of warnings) console.error(stripControls(warning));
  console.log(`Wrote ${file} (${count(rows, 'row')}, ${count(bytes, 'byte')}).`);
  console.log(
    `Keep it private: it holds all that was said, and the instance's credentials. Your keys are not in it: keep .env and ${inHome(env, KEYS_FILE)} too.`,
  );
}
