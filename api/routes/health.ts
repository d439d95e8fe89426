import type { Client } from '@temporalio/client';
import { Router } from 'express';
import { messageOf } from '../../domain/errors.js';
import { SLOTS_QUERY, workflowId } from '../../domain/workflows.js';
import { log } from '../../runtime/log.js';
import type { Database } from '../../store/database.js';
import { Problem } from '../problems.js';

const QUERY_DEADLINE_MS = 3000;

export function healthRoutes(db: Database<'problems'>, temporal: Client): Router {
  /** Only a running Temporal, with a live worker and a Router workflow, can answer a query. */
  async function requireRouter(): Promise<void> {
    try {
      await temporal.withDeadline(Date.now() + QUERY_DEADLINE_MS, () =>
        temporal.workflow.getHandle(workflowId('router')).query(SLOTS_QUERY),
      );
    } catch (error) {
      log.debug({ problem: messageOf(error) }, 'The Router did not answer a query');
      throw new Problem(
        503,
        'The Router is not answering; check that Temporal and a Temporal worker are running. Messages wait.',
      );
    }
  }

  return Router()
    .get('/healthz', (_request, response) => {
      response.json({ status: 'ok' });
    })
    .get('/readyz', async (_request, response) => {
      const problems = await db.read.problems.all();
      if (problems.length > 0) throw new Problem(503, problems.join(' '));
      await requireRouter();
      response.json({ status: 'ready' });
    });
}
