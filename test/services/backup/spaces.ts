/** Backups and exports of spaces in every state, below the full stack. */
import { expect, test } from '@jest/globals';
import pg from 'pg';
import { stringify } from 'yaml';
import { migrateDatabase } from '../../../cli/upgrade.js';
import type { DatabaseRecord } from '../../../domain/operations/backup.js';
import { parseEnvironment } from '../../../runtime/environment.js';
import { formatOf, newestFormat } from '../../../store/migrate.js';
import { dump } from '../../../store/operations/backup/dump.js';
import { exportSpace } from '../../../store/operations/backup/export.js';
import { load } from '../../../store/operations/backup/load.js';
import { inMadeSpaces } from '../../../store/spaces/made.js';
import { prepareSpace } from '../../../store/spaces/prepare.js';
import { beginIn } from '../../../store/spaces/schemas.js';
import { scratch } from '../../support/files.js';
import { createEmptyDatabase, useStores } from '../../support/store.js';

/** A format from when spaces had been added, and that later migrations have changed. */
const OLDER_FORMAT = 30;
const FORMAT = 'SELECT max(version) AS format FROM space_outdated.migrations';

async function connected<T>(url: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(url);
  await client.connect();
  return work(client).finally(() => client.end());
}

async function all(records: AsyncIterable<DatabaseRecord>): Promise<DatabaseRecord[]> {
  const read: DatabaseRecord[] = [];
  for await (const record of records) read.push(record);
  return read;
}

export function testStatesOfSpaces(): void {
  const newStore = useStores();

  test('a space that is closed, outdated or never used is backed up, and an export holds nothing of the others', async () => {
    const { db, url, sql } = await newStore();
    const people = [{ name: 'Ada', role: 'owner' }, { name: 'Cyril' }];
    const save = (...spaces: object[]) =>
      db.transaction((tx) =>
        tx.settings.save(stringify({ people, prompts: { router: 'Sell quinces.' }, spaces }), 'test'),
      );
    const [shop, ...others] = ['shop', 'outdated', 'unused'].map((name) => ({ name, people: ['Ada'] }));
    await save(shop!, ...others, { name: 'closed', people: ['Cyril'], prompts: { router: 'Cite medlars.' } });
    await db.transaction((tx) => tx.audit.add('test', 'token added', 'tok_1', { name: 'Cyril' }));
    await db.spaces.get('closed').transaction((tx) => tx.audit.add('test', 'noted', 'a damson'));
    await save(shop!, ...others);
    await connected(url, async (client) => {
      await client.query(beginIn('outdated'));
      await prepareSpace(client, 'outdated', 'public', OLDER_FORMAT);
      await client.query(
        `INSERT INTO audit (actor, event, subject, details) VALUES ('test', 'noted', 'a sloe', '{}'); COMMIT`,
      );
    });

    const target = await createEmptyDatabase();
    await connected(url, async (source) => {
      const { format, records } = await dump(source);
      await connected(target.url, async (client) => {
        await load(client, format, records);
        const contents = await inMadeSpaces(client, async (space) => [
          space,
          await formatOf(client),
          (await client.query<{ subject: string }>('SELECT subject FROM audit')).rows.map(({ subject }) => subject),
        ]);
        expect(contents).toEqual([
          ['outdated', await newestFormat(), ['a sloe']],
          ['closed', await newestFormat(), ['a damson']],
        ]);
      });
    }).finally(() => target.remove());
    expect(await sql(FORMAT)).toEqual([{ format: OLDER_FORMAT }]);

    // What `start` does after an update reaches every space too.
    await migrateDatabase(parseEnvironment({ DATABASE_URL: url, SUPER_AGENT_HOME: scratch() }));
    expect(await sql(FORMAT)).toEqual([{ format: await newestFormat() }]);

    const exported = (name: string) =>
      connected(url, async (client) => JSON.stringify(await all((await exportSpace(client, name)).records)));
    const [first, closed] = [await exported('shop'), await exported('closed')];
    const words = ['Ada', 'quinces', 'Cyril', 'medlars', 'damson', 'sloe', 'outdated'];
    expect(words.filter((word) => first.includes(word))).toEqual(['Ada', 'quinces']);
    expect(words.filter((word) => closed.includes(word))).toEqual(['Cyril', 'medlars', 'damson']);
  });
}
