import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse } from '../../domain/errors.js';
import { ENDED_STATUSES, OPEN_STATUSES, reasonForWaiting, type Ticket } from '../../domain/tickets.js';
import { workflowId } from '../../domain/workflows.js';
import { type Environment, temporalUiUrl } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { callerOf, visible } from '../auth.js';
import { page, pageQuery } from '../paging.js';
import { presentJob } from './work.js';

const MAX_JOBS_SHOWN = 50;
const MAX_SUBAGENTS_SHOWN = 50;

const listQuery = pageQuery.extend({ status: z.enum(['open', ...OPEN_STATUSES, ...ENDED_STATUSES]).optional() });
const transcriptQuery = pageQuery.extend({ after: z.coerce.number().int().min(0).max(2e9).default(-1) });

export function presentTicket(ticket: Ticket) {
  const { id, status, goal, thread, mandate, speculative, adoptedBy, machine, workspace, place } = ticket;
  const { branch, pull, result, createdAt, updatedAt } = ticket;
  const where = { machine, workspace, folder: place?.folder ?? null };

  return {
    id,
    status,
    waitsFor: reasonForWaiting(ticket),
    pausedBy: ticket.pausedBy,
    takenOverBy: ticket.takeover?.by ?? null,
    goal,
    thread,
    mandate,
    speculative,
    adoptedBy,
    ...where,
    branch: (ticket.takeover && place?.branch) ?? branch,
    pull: pull && { repo: pull.repo, number: pull.number, url: pull.url, open: pull.open },
    result,
    createdAt,
    updatedAt,
  };
}

/** The Web UI takes the newest run of a workflow whose run is not named. */
function workflowUrl(env: Environment, { id }: Ticket): string | null {
  const ui = temporalUiUrl(env);
  const namespace = encodeURIComponent(env.TEMPORAL_NAMESPACE);
  return ui ? `${ui}/namespaces/${namespace}/workflows/${workflowId('ticket', id)}` : null;
}

export function ticketRoutes(
  db: Database<'tickets' | 'subscriptions' | 'triggers' | 'jobs' | 'usage' | 'transcripts' | 'stops' | 'threads'>,
  { env }: { env: Environment },
): Router {
  const { read } = db;
  return Router()
    .get('/tickets', async (request, response) => {
      const { status, after, limit } = parseOrRefuse(listQuery, request.query);
      const statuses = status === 'open' ? OPEN_STATUSES : status && [status];
      const { token, name } = callerOf(request);
      const reader = token === 'person' ? name : undefined;
      response.json(
        page(
          await read.tickets.list({ statuses, reader, before: after, limit: limit + 1 }),
          limit,
          presentTicket,
          ({ id }) => id,
        ),
      );
    })
    .get('/tickets/:id', async (request, response) => {
      const ticket = await visible(
        read,
        request,
        await read.tickets.find(request.params.id, { subagents: true }),
        'Ticket',
      );
      const jobs = await read.jobs.latest(ticket.id, MAX_JOBS_SHOWN);
      const subagents = await read.tickets.list({ parent: ticket.id, limit: MAX_SUBAGENTS_SHOWN });
      response.json({
        ...presentTicket(ticket),
        mandate: { ...ticket.mandate, text: (await read.triggers.get(ticket.mandate.trigger)).text },
        threads: (await read.subscriptions.of(ticket.id)).filter(({ active }) => active).map(({ thread }) => thread),
        jobs: jobs.map(presentJob),
        subagents: subagents.map(({ id, status, goal }) => ({ id, status, goal })),
        usage: await read.usage.total(ticket.id),
        workflowUrl: workflowUrl(env, ticket),
      });
    })
    .get('/tickets/:id/transcript', async (request, response) => {
      const { id } = await visible(
        read,
        request,
        await read.tickets.find(request.params.id, { subagents: true }),
        'Ticket',
      );
      const { after, limit } = parseOrRefuse(transcriptQuery, request.query);
      const rows = await read.transcripts.page(id, after, limit + 1);
      response.json(
        page(
          rows,
          limit,
          ({ seq, at, entry }) => ({ seq, at, ...entry }),
          ({ seq }) => String(seq),
        ),
      );
    })
    .post('/tickets/:id/stop', async (request, response) => {
      const stopped = await db.transaction(async (tx) => {
        const ticket = await visible(tx, request, await tx.tickets.find(request.params.id), 'Ticket');
        await tx.stops.stop(ticket, { by: callerOf(request).name });
        return tx.tickets.get(ticket.id);
      });
      response.json(presentTicket(stopped));
    });
}
