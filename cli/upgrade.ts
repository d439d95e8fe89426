/**
 * Migrates an older database before `start` runs any part. Each part would migrate it too, but a large one can take
 * longer than the others wait, and the first to give up would end the start and undo the migration.
 */
import { execa } from 'execa';
import type pg from 'pg';
import { messageOf, Refusal } from '../domain/errors.js';
import { type Environment, inHome } from '../runtime/environment.js';
import { formatOf, migrate, newestFormat } from '../store/migrate.js';
import { inMadeSpaces, madeSpaces } from '../store/spaces/made.js';
import { firstSchemaOf, prepareSpace } from '../store/spaces/prepare.js';
import { beginIn, schemaOf } from '../store/spaces/schemas.js';
import { query } from '../store/sql.js';
import { BEGIN } from '../store/transactions.js';
import { withConnection } from './database.js';
import { notedFormat, noteFormat } from './embedded/format-file.js';
import { ownCommand, plainEnvironment, type Plan } from './parts.js';

/** One space that cannot be migrated must not keep the others from starting. It is tried again when it is used. */
async function migrateSpaces(client: pg.ClientBase): Promise<void> {
  const first = await firstSchemaOf(client);
  for (const space of await madeSpaces(client)) {
    await query(client, beginIn(space));
    try {
      await prepareSpace(client, space, first);
      await query(client, 'COMMIT');
    } catch (error) {
      await query(client, 'ROLLBACK');
      console.log(`Could not upgrade the schema ${schemaOf(space)} (${messageOf(error)}). The other spaces will work.`);
    }
  }
}

async function oldestFormatOf(client: pg.ClientBase): Promise<number> {
  await query(client, 'BEGIN');
  const formats = [await formatOf(client), ...(await inMadeSpaces(client, () => formatOf(client)))];
  await query(client, 'COMMIT');
  return Math.min(...formats);
}

export async function migrateDatabase(env: Environment): Promise<void> {
  await withConnection(env, async (client) => {
    await query(client, BEGIN);
    await migrate(client);
    await query(client, 'COMMIT');
    await migrateSpaces(client);
  });
  if (!env.DATABASE_URL) noteFormat(inHome(env, 'database'), await newestFormat());
}

async function isOutdated(env: Environment): Promise<boolean> {
  const newest = await newestFormat();
  if (!env.DATABASE_URL) return notedFormat(inHome(env, 'database')) < newest;
  // A PostgreSQL that is empty or does not answer is left to the parts, which wait for it and say what is wrong.
  return (await withConnection(env, oldestFormatOf).catch(() => newest)) < newest;
}

/** The embedded database is opened in a process of its own, so that `start` does not keep its memory. */
async function migrateEmbedded(plan: Plan): Promise<void> {
  const [program = '', ...args] = ownCommand('database', '--migrate');
  const { failed, stderr, signal } = await execa(program, args, {
    env: plainEnvironment(plan),
    extendEnv: false,
    cwd: plan.env.SUPER_AGENT_HOME,
    stdout: 'inherit',
    reject: false,
  });
  if (failed) throw new Refusal(stderr || `The upgrade was ended (${signal}), and nothing is lost; start again.`);
}

export async function upgradeDatabase(plan: Plan): Promise<void> {
  if (!(await isOutdated(plan.env))) return;
  console.log('Upgrading the database, once. A large one takes minutes, and stopping meanwhile loses nothing…');
  await (plan.env.DATABASE_URL ? migrateDatabase(plan.env) : migrateEmbedded(plan));
}
