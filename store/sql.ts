import { createHash } from 'node:crypto';
import pg from 'pg';
import { messageOf } from '../domain/errors.js';
import type { Redact } from '../domain/secrets.js';
import { wellFormed } from '../domain/text.js';
import type { Wakeup } from '../domain/workflows.js';
import type { SharedRead } from './shared-reads.js';

/** The database could not be reached. The same work will succeed once it is back. */
export class StoreUnavailable extends Error {
  constructor(cause: unknown, message = `The database is not answering (${messageOf(cause)}).`) {
    super(message, { cause });
  }
}

/** The database has no room to write. The same work will succeed once some is freed. */
export class DiskFull extends StoreUnavailable {
  constructor(cause?: unknown) {
    super(cause, 'The disk is full, so nothing can be stored. Free some space on the server.');
  }
}

/** Runs a template as a parameterised query: values never become SQL. */
export type Sql = <Row = never>(text: TemplateStringsArray, ...values: unknown[]) => Promise<Row[]>;

/** What a table's functions work with. A wake-up is sent only once its transaction has committed. */
export interface Session {
  /** The key of the space whose tables the statements reach. */
  space: string;
  sql: Sql;
  wake: (wakeup: Wakeup) => void;
  /** Takes out the secrets that this process knows. */
  redact: Redact;
  newestSettings: SharedRead<{ version: number; yaml: string; people: string; spaces: string }>;
}

/** Connection, rollback, resource and shutdown errors, and a session ended for idling: none is the query's fault. */
const PASSING_CODES = /^(08|40|53|57|58|25P03)/;
/** A newer process has migrated a table under a prepared statement. Another connection prepares it anew. */
const OUTDATED_STATEMENT = 'RevalidateCachedQuery';
const DISK_FULL = '53100';

export function classify(error: unknown): unknown {
  if (error instanceof pg.DatabaseError && error.code === DISK_FULL) return new DiskFull(error);
  const refused =
    error instanceof pg.DatabaseError && !PASSING_CODES.test(error.code ?? '') && error.routine !== OUTDATED_STATEMENT;
  return refused ? error : new StoreUnavailable(error);
}

export async function query<Row>(
  client: pg.Pool | pg.ClientBase,
  text: string | pg.QueryConfig,
  values?: unknown[],
): Promise<Row[]> {
  try {
    return (await client.query(text, values)).rows as Row[];
  } catch (error) {
    throw classify(error);
  }
}

function storable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(storable);
  return typeof value === 'string' ? wellFormed(value) : value;
}

/** Matches a filter such as `$1::text IS NULL OR …`. One plan for all uses of such a statement could walk a whole table. */
const OPTIONAL_FILTER = /\$\d+(::\S+)? IS NULL|NOT \$\d/;

const statements = new WeakMap<TemplateStringsArray, pg.QueryConfig>();

/** Parsing and planning take longer than most statements do, so they are prepared, under a name that the text decides. */
function statementOf(parts: TemplateStringsArray): pg.QueryConfig {
  if (!statements.has(parts)) {
    const text = parts.reduce((start, part, index) => `${start}$${index}${part}`);
    const name = OPTIONAL_FILTER.test(text) ? undefined : createHash('sha1').update(text).digest('base64url');
    statements.set(parts, { name, text });
  }
  return statements.get(parts)!;
}

export function sqlOn(client: pg.Pool | pg.ClientBase): Sql {
  return (parts, ...values) => query(client, statementOf(parts), values.map(storable));
}

/**
 * Serialises a JSON parameter. Given the value itself, pg would write an array as a PostgreSQL array. Null and
 * undefined become SQL's NULL.
 */
export function json(value: unknown): string | null {
  return value === null || value === undefined ? null : JSON.stringify(value);
}

/** Returns the row of a statement that gives exactly one row by construction. */
export function only<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error('A query that must return a row returned none.');
  return row;
}

export const count = (rows: { count: number }[]): number => only(rows).count;
