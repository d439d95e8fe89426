import type { Router } from 'express';
import { TICKETS } from '../../domain/api/tickets.js';
import { OPEN_STATUSES, reasonForWaiting, type Ticket } from '../../domain/tickets/tickets.js';
import { workflowId } from '../../domain/workflows.js';
import { temporalUiUrl } from '../../runtime/addresses.js';
import { forPeople } from '../../domain/models/transcript.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { visibleTicket } from '../auth.js';
import { byId, page } from '../paging.js';
import { routes, serve } from '../serve.js';
import { presentJob } from './work.js';

const MAX_JOBS_SHOWN = 50;
const MAX_SUBAGENTS_SHOWN = 50;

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
    branch: (ticket.takeover && (ticket.takeover.mark?.branch ?? place?.branch)) ?? branch,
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
  return routes(
    serve(TICKETS.listTickets, async ({ query: { status, after, limit }, caller }) => {
      const statuses = status === 'open' ? OPEN_STATUSES : status && [status];
      const reader = caller.token === 'person' ? caller.name : undefined;
      return page(
        await read.tickets.list({ statuses, reader, before: after, limit: limit + 1 }),
        limit,
        presentTicket,
        byId,
      );
    }),

    serve(TICKETS.getTicket, async ({ params, request }) => {
      const ticket = await visibleTicket(read, request, params.id, { subagents: true });
      const jobs = await read.jobs.latest(ticket.id, MAX_JOBS_SHOWN);
      const subagents = await read.tickets.subagentsOf(ticket.id, MAX_SUBAGENTS_SHOWN);
      return {
        ...presentTicket(ticket),
        mandate: { ...ticket.mandate, text: (await read.triggers.get(ticket.mandate.trigger)).text },
        threads: (await read.subscriptions.of(ticket.id)).filter(({ active }) => active).map(({ thread }) => thread),
        jobs: jobs.map(presentJob),
        subagents: subagents.map(({ id, status, goal }) => ({ id, status, goal })),
        usage: await read.usage.total(ticket.id),
        workflowUrl: workflowUrl(env, ticket),
      };
    }),

    serve(TICKETS.getTranscript, async ({ params, query: { after = -1, limit }, request }) => {
      const { id } = await visibleTicket(read, request, params.id, { subagents: true });
      const rows = await read.transcripts.page(id, after, limit + 1);
      return page(
        rows,
        limit,
        ({ seq, at, entry }) => ({ seq, at, ...forPeople(entry) }),
        ({ seq }) => seq,
      );
    }),

    serve(TICKETS.stopTicket, ({ params, caller, request }) =>
      db.transaction(async (tx) => {
        await tx.stops.stop(await visibleTicket(tx, request, params.id), { by: caller.name });
        return presentTicket(await tx.tickets.get(params.id));
      }),
    ),
  );
}
