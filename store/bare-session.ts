import type pg from 'pg';
import { FIRST_SPACE } from '../domain/spaces/keys.js';
import { sharedUnderLock } from './shared-reads.js';
import { type Session, sqlOn } from './sql.js';

/** A session for one transaction of a command that has its own connection. It wakes no workflow. */
export const bareSession = (client: pg.ClientBase, space = FIRST_SPACE): Session => ({
  space,
  sql: sqlOn(client),
  wake() {},
  redact: (text) => text,
  newestSettings: sharedUnderLock(),
});
