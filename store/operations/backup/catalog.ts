import type pg from 'pg';
import { query } from '../../sql.js';

export interface Table {
  name: string;
  /** The table's columns, without generated ones. */
  columns: string[];
  holdsBytes: boolean;
}

/** The tables are read from the database's own catalog, so that no migration can add one that backups miss. */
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
