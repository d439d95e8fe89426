/** A peer's Ticket goes on only for as long as the settings allow what it does. */
import { isAmong, workspacesOpenTo } from '../../domain/peers/grants.js';
import { WORK_WITHDRAWN } from '../../domain/peers/peer-texts.js';
import { mayHaveWorkDone } from '../../domain/people/access.js';
import type { Settings } from '../../domain/settings/settings.js';
import { hasEnded } from '../../domain/tickets/phase.js';
import { notice } from '../../domain/tickets/reports.js';
import { type Ticket, workspacesOf } from '../../domain/tickets/tickets.js';
import type { Slice } from '../../store/database.js';
import { readState, type State, type WorkerTables } from './state.js';

export function isWithdrawn(settings: Settings, root: Ticket): boolean {
  const only = workspacesOpenTo(settings, root.author);
  return !mayHaveWorkDone(settings, root.author) || !workspacesOf(root).every((name) => isAmong(only, name));
}

export async function endIfWithdrawn(tx: Slice<WorkerTables>, id: string): Promise<State> {
  const { root } = await readState(tx, id);
  if (!hasEnded(root.status) && isWithdrawn(await tx.settings.current(), root))
    await tx.lifecycle.report(root, notice('failed', WORK_WITHDRAWN));
  return readState(tx, id);
}
