import type pg from 'pg';
import { SERVER } from '../../../domain/calls/calls.js';
import type { Place } from '../../../domain/calls/results.js';
import { LOCAL_MACHINE } from '../../../domain/machines/machines.js';
import type { BackupHeader } from '../../../domain/operations/backup.js';
import { hasBegun, withNotice } from '../../../domain/tickets/loop.js';
import { OPEN_STATUSES } from '../../../domain/tickets/phase.js';
import type { Ticket } from '../../../domain/tickets/tickets.js';
import { inMadeSpaces } from '../../spaces/made.js';
import { json, sqlOn } from '../../sql.js';

/** No disk has this id, so whoever claims such a call takes it for one that may have been started elsewhere. */
const ANOTHER_DISK = 'before the restore';

async function prepareSchema(client: pg.ClientBase, backup: BackupHeader, home: string): Promise<number> {
  const sql = sqlOn(client);
  // Other machines still have their own record of what they started.
  await sql`
    UPDATE calls SET disk = ${ANOTHER_DISK}
    WHERE disk IS NULL AND NOT settled AND machine IN (${LOCAL_MACHINE}, ${SERVER})`;
  await sql`UPDATE outbox SET attempted = true WHERE state = 'pending'`;
  await sql`UPDATE routines SET synced = false WHERE active`;
  const moved = (folder: string) => home + folder.slice(backup.home.length);
  const placed = await sql<{ id: string; place: Place }>`
    SELECT id, place FROM tickets WHERE machine = ${LOCAL_MACHINE} AND starts_with(place ->> 'folder', ${`${backup.home}/`})`;
  for (const { id, place } of home === backup.home ? [] : placed) {
    const others = place.others?.map((other) => ({ ...other, folder: moved(other.folder) }));
    await sql`UPDATE tickets SET place = ${json({ ...place, folder: moved(place.folder), others })} WHERE id = ${id}`;
  }

  const open = await sql<Pick<Ticket, 'id' | 'parent' | 'loop' | 'place'>>`
    SELECT id, parent, loop, place FROM tickets WHERE status = ANY (${OPEN_STATUSES})`;
  for (const { id, loop, place } of open.filter(({ loop }) => hasBegun(loop))) {
    const text = [
      `Super-agent was restored from a backup made at ${backup.at}.`,
      'Whatever you did after that is missing here, so check before you repeat anything that has an effect outside.',
      ...(place ? [`Your folder is ${place.folder}.`] : []),
    ].join(' ');
    await sql`UPDATE tickets SET loop = ${json(withNotice(loop, text))} WHERE id = ${id}`;
  }
  return open.filter(({ parent }) => parent === null).length;
}

/**
 * Prepares every restored space for an empty Temporal, and for the chance that the old instance ran on after the backup.
 * Returns how many Tickets are open. The sweep after a start does the rest.
 */
export async function prepareRestored(client: pg.ClientBase, backup: BackupHeader, home: string): Promise<number> {
  const prepare = () => prepareSchema(client, backup, home);
  return [await prepare(), ...(await inMadeSpaces(client, prepare))].reduce((sum, open) => sum + open);
}
