import express, { type Response, Router } from 'express';
import { z } from 'zod';
import type { Forge } from '../../channels/github/forge.js';
import { isSettled } from '../../domain/calls/calls.js';
import { callResult } from '../../domain/calls/results.js';
import { parseOrRefuse } from '../../domain/errors.js';
import { noReplyDomainOf } from '../../domain/machines/co-authors.js';
import { inspectionAnswer, MAX_PATCH_CHARS } from '../../domain/machines/inspections.js';
import { presence } from '../../domain/machines/machines.js';
import { PREVIEWS } from '../../domain/previews/previews.js';
import type { PreviewAddresses } from '../../runtime/preview-addresses.js';
import type { Database } from '../../store/database.js';

import { jsonBody } from '../body.js';
import type { Inspector } from '../inspections.js';

import { imageUpload } from '../routes/images.js';
import { fileTransfers } from './files.js';
import { gitRoutes } from './git.js';
import { previewRoutes } from './previews.js';
import { movingRoutes, type MovingTables } from './moving.js';

const LONGEST_PRESENCE_INTERVAL_MS = 3000;

/** JSON spells a character in up to six bytes. */
const inspectionBody = express.json({ limit: 7 * MAX_PATCH_CHARS, type: () => true });

const machineOf = (response: Response) => response.locals.machine as string;

/** The routes for a space's daemons. A machine's credential lets it announce itself, and take and answer its own calls and inspections. */
export function daemonRoutes(
  db: Database<
    | 'fleet'
    | 'presence'
    | 'calls'
    | 'jobs'
    | 'receipts'
    | 'approvals'
    | 'images'
    | 'files'
    | 'attachments'
    | 'settings'
    | 'pulls'
    | 'previews'
    | 'tickets'
    | 'threads'
    | 'placing'
    | MovingTables
  >,
  inspector: Inspector,
  forge?: Forge,
  forgeApiUrl = 'https://api.github.com',
  previews?: PreviewAddresses,
): Router {
  const noReplyDomain = noReplyDomainOf(forgeApiUrl);
  return Router()
    .post('/looks/next', async (_request, response) => {
      const gone = new AbortController();
      response.on('close', () => gone.abort());
      response.json({ looks: await inspector.next(machineOf(response), gone.signal) });
    })
    .put('/looks/:id', inspectionBody, async (request, response) => {
      await inspector.answer(request.params.id, machineOf(response), parseOrRefuse(inspectionAnswer, request.body));
      response.json({});
    })
    .use(movingRoutes(db), gitRoutes(db, forge), imageUpload(db), fileTransfers(db), jsonBody)
    .use(previewRoutes(db, previews))
    .put('/presence', async (request, response) => {
      const { terms, verdicts, returning } = parseOrRefuse(presence, request.body);
      const machine = machineOf(response);
      // A server that has no domain for previews must not offer them to Workers.
      if (!previews) terms.abilities = terms.abilities?.filter((each) => each !== PREVIEWS);
      const hasNews = returning || verdicts.length > 0;
      // Most announcements change only the time, which needs no write lock.
      if (hasNews || !(await db.read.presence.renew(machine, terms))) {
        await db.transaction(async (tx) => {
          await tx.fleet.announce(machine, terms);
          if (returning) await tx.fleet.reattachTickets(machine);
          for (const { id, verdict } of verdicts) await tx.approvals.record(machine, id, verdict);
        });
      }
      const { offlineAfter } = (await db.read.settings.current()).machines;
      response.json({ againInMs: Math.min(LONGEST_PRESENCE_INTERVAL_MS, offlineAfter / 5) });
    })
    .post('/calls/:id/claim', async (request, response) => {
      const { disk } = parseOrRefuse(z.object({ disk: z.string().min(1).max(100) }), request.body);
      const call = await db.transaction((tx) =>
        tx.calls.claim(request.params.id, machineOf(response), disk, noReplyDomain),
      );
      response.json({ call: call ?? null });
    })
    .put('/calls/:id/result', async (request, response) => {
      const result = parseOrRefuse(callResult, request.body);
      const { id } = request.params;
      await db.transaction(async (tx) => {
        if ('comparisons' in result && result.comparisons)
          await tx.receipts.record(id, machineOf(response), result.comparisons);
        const { input } = (result.kind === 'pushed' && (await tx.calls.openOn(machineOf(response), id))) || {};
        if (input?.kind === 'push') return tx.calls.handOver(id, input.next);
        if (result.kind !== 'approval') return tx.calls.answer(id, machineOf(response), result);
        const job = await tx.jobs.withId(id);
        if (job?.machine !== machineOf(response) || isSettled(job)) return;
        await (job.cancelled ? tx.calls.answer(id, job.machine, { kind: 'skipped' }) : tx.approvals.ask(job, result));
      });
      response.json({});
    });
}
