import type { Client } from '@temporalio/client';
import { Router } from 'express';
import { messageOf, Problem } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';
import { askRouter } from '../../runtime/temporal-client.js';
import type { Database } from '../../store/database.js';

export function healthRoutes(db: Database<'problems'>, temporal: Client): Router {
  async function requireRouter(): Promise<void> {
    try {
      await askRouter(temporal);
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
