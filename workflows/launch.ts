import { getExternalWorkflowHandle, log, startChild } from '@temporalio/workflow';
import { workflowSummary } from '../domain/summaries.js';
import { workflowId } from '../domain/workflows.js';
import { ownSpace, wakeSignal } from './shared.js';

/** Starts a Ticket's or a subagent's workflow, or wakes it if it runs. The loop covers a workflow that is just ending. */
export async function launch(id: string): Promise<boolean> {
  const child = workflowId(ownSpace(), 'ticket', id);
  for (let tries = 0; tries < 3; tries++) {
    try {
      await startChild('ticket', {
        workflowId: child,
        args: [id],
        parentClosePolicy: 'ABANDON',
        staticSummary: workflowSummary('ticket', id),
      });
      return true;
    } catch (notStarted) {
      try {
        await getExternalWorkflowHandle(child).signal(wakeSignal, { reasons: ['slots'], ids: [] });
        return true;
      } catch (notSignalled) {
        log.warn('Could neither start nor wake a Ticket', { ticket: id, notStarted, notSignalled });
      }
    }
  }
  return false;
}
