import { KEYS_FILE } from '../../runtime/env-file.js';
import { existsSync, statSync } from 'node:fs';
import type pg from 'pg';
import { openDisk } from '../../daemon/disk.js';
import type { BackupRecord, HomeRecord } from '../../domain/operations/backup.js';
import { Refusal } from '../../domain/errors.js';
import { FIRST_SPACE, newSpaceKey } from '../../domain/spaces/keys.js';
import { count } from '../../domain/text.js';
import { type Environment, inHome } from '../../runtime/environment.js';
import { userPath } from '../../runtime/user-files.js';
import { type Dump, dump } from '../../store/operations/backup/dump.js';
import { exportSpace } from '../../store/operations/backup/export.js';
import { stripControls } from '../client/terminal.js';
import { writeArchive } from './archive.js';
import { withConnection } from '../database.js';
import { packHome, TOKEN_FILE } from './pack-home.js';

export interface BackupOptions {
  databaseOnly?: boolean;
  json?: boolean;
}

interface Content extends Dump {
  /** The name of the space, if it is the only one to be written. */
  space?: string;
  /** Which of the home's files go with it. Without this, none does. */
  takes?: (record: HomeRecord) => boolean;
}

interface Plan extends BackupOptions {
  given: string | undefined;
  /** How a file that is named after the time begins. */
  stem: string;
  read: (client: pg.Client) => Promise<Content>;
  advice: string;
}

async function write(env: Environment, { given, stem, read, advice, databaseOnly, json }: Plan): Promise<void> {
  if (!env.DATABASE_URL && !existsSync(inHome(env, 'database')))
    throw new Refusal(`There is no database in ${env.SUPER_AGENT_HOME}; check SUPER_AGENT_HOME and DATABASE_URL.`);
  const at = new Date().toISOString();
  const file = userPath(given ?? `${stem}-${at.slice(0, 19).replaceAll(':', '')}.backup.gz`);
  if (existsSync(file)) throw new Refusal(`${file} exists already; name a new file.`);
  const disk = openDisk(env.SUPER_AGENT_HOME);
  const warnings: string[] = [];
  let rows = 0;

  const format = await withConnection(env, async (client) => {
    const { format, records, space, takes } = await read(client);
    async function* everything(): AsyncGenerator<BackupRecord> {
      yield { kind: 'super-agent backup', format, at, home: disk.home, space };
      for await (const record of records) {
        if (record.kind === 'rows') rows += record.rows.length;
        yield record;
      }
      // The home is packed after the database, so that no Ticket's rows are newer than its folder.
      if (databaseOnly || !takes) return;
      for await (const record of packHome(disk, (warning) => warnings.push(warning))) if (takes(record)) yield record;
    }
    await writeArchive(file, everything());
    return format;
  });

  const { size: bytes } = statSync(file);
  if (json) return console.log(JSON.stringify({ file, format, at, rows, bytes, warnings }));
  for (const warning of warnings) console.error(stripControls(warning));
  console.log(`Wrote ${file} (${count(rows, 'row')}, ${count(bytes, 'byte')}).`);
  console.log(advice);
}

export function backup(env: Environment, given: string | undefined, options: BackupOptions): Promise<void> {
  return write(env, {
    ...options,
    given,
    stem: 'super-agent',
    read: async (client) => ({ ...(await dump(client)), takes: () => true }),
    advice: `Keep it private: it holds all that was said, and the instance's credentials. Your keys are not in it: keep .env and ${inHome(env, KEYS_FILE)} too.`,
  });
}

/** The home is the local machine's, which is the first space's. The token in it opens every space. */
export function backUpSpace(env: Environment, name: string, given: string | undefined, options: BackupOptions) {
  return write(env, {
    ...options,
    given,
    stem: `super-agent-${newSpaceKey(name, [])}`,
    async read(client) {
      const { key, name: space, ...dumped } = await exportSpace(client, name);
      return { ...dumped, space, takes: key === FIRST_SPACE ? ({ path }) => path !== TOKEN_FILE : undefined };
    },
    advice:
      'Keep it private: it holds all that was said in the space, in private chats too. "super-agent restore" opens it as an instance of its own.',
  });
}
