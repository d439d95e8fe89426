import type pg from 'pg';
import { query } from '../../sql.js';

export interface Table {
  name: string;
  /** Without those that are computed. */
  columns: string[];
  holdsBytes: boolean;
}

/** Asked of the database itself, so that no migration can add a table that backups miss. */
export function tablesOf(client: pg.ClientBase): Promise<Table[]> {
  return query<Table>(
    client,
    `SELECT c.relname AS name, json_agg(a.attname ORDER BY a.attnum) AS columns,
       bool_or(a.atttypid = 'bytea'::regtype) AS "holdsBytes"
     FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE n.nspname = current_schema() AND c.relkind = 'r' AND a.attnum > 0 AND NOT a.attisdropped
       AND a.attgenerated = ''
     GROUP BY c.relname ORDER BY c.relname`,
  );
}
