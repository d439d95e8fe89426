import type { Client } from '@temporalio/client';
import type { Router } from 'express';
import { SYSTEM } from '../../domain/api/system.js';
import { messageOf, Problem } from '../../domain/errors.js';
import { log } from '../../runtime/log.js';
import { askRouter } from '../../runtime/temporal-client.js';
import type { Database } from '../../store/database.js';
import { requireDiskSpace } from '../problems.js';
import { routes, serve } from '../serve.js';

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

  return routes(
    serve(SYSTEM.getHealth, () => ({ status: 'ok' as const })),

    serve(SYSTEM.getReadiness, async () => {
      requireDiskSpace();
      const problems = await db.read.problems.all();
      if (problems.length > 0) throw new Problem(503, problems.join(' '));
      await requireRouter();
      return { status: 'ready' as const };
    }),
  );
}
