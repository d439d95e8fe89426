/** Deletes a space. Every step may be taken again, so a crash at any point is mended by beginning anew. */
import { Context } from '@temporalio/activity';
import { type Client, ScheduleNotFoundError, WorkflowNotFoundError } from '@temporalio/client';
import { messageOf } from '../domain/errors.js';
import { FIRST_SPACE, inSpace, spaceOf } from '../domain/spaces/keys.js';
import { listWorkflows } from '../runtime/list-workflows.js';
import { log } from '../runtime/log.js';
import type { Database, Spaces } from '../store/database.js';
import { StoreUnavailable } from '../store/sql.js';

const POLL_MS = 500;
/** How long machines and peers get to end the Tickets' work in good order. */
const GRACE_MS = 30_000;
/** Temporal's lists show a change only after a moment. */
const LISTING_LAG_MS = 1000;

async function windDown(db: Database<'windingDown'>): Promise<void> {
  const deadline = Date.now() + GRACE_MS;
  while ((await db.transaction((tx) => tx.windingDown.stopTickets())) && Date.now() < deadline)
    await Context.current().sleep(POLL_MS);
  while (await db.transaction((tx) => tx.windingDown.revokeMachines())) await Context.current().sleep(POLL_MS);
}

/** Returns false for what was gone already, as a list may still show it. */
const wasThere = (ending: Promise<unknown>) =>
  ending.then(
    () => true,
    (error: unknown) => {
      if (error instanceof ScheduleNotFoundError || error instanceof WorkflowNotFoundError) return false;
      throw error;
    },
  );

/** Ends the space's Schedules and workflows, and says whether there were any. */
async function endInTemporal(temporal: Client, space: string): Promise<boolean> {
  // The Watchdog may have made its Schedules again too recently for the list to have them.
  const schedules = new Set(['watchdog', 'retention'].map((type) => inSpace(space, type)));
  for await (const { scheduleId } of temporal.schedule.list())
    if (spaceOf(scheduleId) === space) schedules.add(scheduleId);
  const ended: boolean[] = [];
  for (const id of schedules) ended.push(await wasThere(temporal.schedule.getHandle(id).delete()));
  for await (const { workflowId } of listWorkflows(temporal, space, "ExecutionStatus = 'Running'"))
    ended.push(await wasThere(temporal.workflow.getHandle(workflowId).terminate('Its space has been deleted.')));
  return ended.includes(true);
}

export async function deleteSpace(spaces: Spaces, temporal: Client, key: string): Promise<void> {
  const { first } = spaces;
  const deletion = (await first.read.spaceDeletions.all()).find((each) => each.key === key);
  if (!deletion || key === FIRST_SPACE) return;

  if (!deletion.deleted) {
    await windDown(spaces.get(key)).catch((error: unknown) => {
      if (error instanceof StoreUnavailable || Context.current().cancellationSignal.aborted) throw error;
      // It must be possible to delete a space whose schema is broken.
      log.error(
        { space: deletion.name, problem: messageOf(error) },
        'Could not stop the work of a space that is being deleted; remove its machines on demand by hand',
      );
    });
    // What is ended before the mark does not fail at it, and so has nothing to log.
    await endInTemporal(temporal, key);
    await first.transaction((tx) => tx.spaceDeletions.markDeleted(key));
  }
  do await Context.current().sleep(LISTING_LAG_MS);
  while (await endInTemporal(temporal, key));
  await first.read.spaceDeletions.dropSchema(key);
  await first.transaction((tx) => tx.spaceDeletions.markCleared(key));
}
