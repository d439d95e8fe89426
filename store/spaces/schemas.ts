/**
 * Each space is a schema with all the tables, and a write lock of its own. A space's statements run with that schema
 * alone on their search path, so no statement can reach another's rows. The first space has the connection's own schema.
 */
import pg from 'pg';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';

/** These tables are the instance's. They are in the first schema, and every other has views of them. */
export const DIRECTORY = [
  'settings',
  'people',
  'tokens',
  'gateway',
  'problems',
  'spaces',
  'placements',
  'present_spaces',
];

export const WRITE_LOCK = 7400;

export const SCHEMA_PREFIX = 'space_';

export const schemaOf = (space: string): string => pg.escapeIdentifier(SCHEMA_PREFIX + space);

/** The path holds until the transaction ends, so it is safe behind a pooler, and in PGlite's one shared session. */
export const enter = (space: string): string => `SET LOCAL search_path = ${schemaOf(space)}`;

/** `first` is the name of the first schema. */
export const enterFirst = (first: string): string => `SET LOCAL search_path = ${pg.escapeIdentifier(first)}`;

/** The statements that begin one of the space's transactions, which take turns. */
export function beginIn(space: string): string {
  if (space === FIRST_SPACE) return `BEGIN; SELECT pg_advisory_xact_lock(${WRITE_LOCK})`;
  return `BEGIN; ${enter(space)}; SELECT pg_advisory_xact_lock(${WRITE_LOCK}, hashtext(${pg.escapeLiteral(space)}))`;
}
