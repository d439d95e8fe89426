import type { Router } from 'express';
import { presentReceipt } from '../../domain/api/receipts.js';
import { TICKETS } from '../../domain/api/tickets.js';
import { forPeople } from '../../domain/models/transcript.js';
import { readerOfAllTickets } from '../../domain/people/access.js';
import type { Pull } from '../../domain/forge/pulls.js';
import { nameOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { OPEN_STATUSES, pauseOf } from '../../domain/tickets/phase.js';
import { planAsShown } from '../../domain/tickets/plan.js';
import { isSeenByColleagues } from '../../domain/tickets/sharing.js';
import { type Mandate, reasonForWaiting, takeoverOf, type Ticket } from '../../domain/tickets/tickets.js';
import { heldBy, type HeldWorkspace, holdsSeveral, leftToMerge } from '../../domain/tickets/workspaces.js';
import { workflowId } from '../../domain/workflows.js';
import { temporalUiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import type { Database } from '../../store/database.js';
import { readableTicket, stoppableTicket, ticketOrOutline } from '../open-ticket.js';
import { byId, page } from '../paging.js';
import { routes, serve } from '../serve.js';
import { presentPreview } from './previews.js';
import { presentJob } from './work.js';

const MAX_JOBS_SHOWN = 50;
const MAX_SUBAGENTS_SHOWN = 50;

const presentMandate = (settings: Settings, mandate: Mandate) => ({
  ...mandate,
  author: nameOf(settings, mandate.author),
  recipient: mandate.recipient && nameOf(settings, mandate.recipient),
  handedBy: mandate.handedBy && nameOf(settings, mandate.handedBy),
});

const presentPull = (pull?: Pull | null) =>
  pull ? { repo: pull.repo, number: pull.number, url: pull.url, open: pull.open } : null;

const presentWorkspace = ({ name, place, branch, pull }: HeldWorkspace) => ({
  name: name!,
  folder: place?.folder ?? null,
  branch,
  pull: presentPull(pull),
});

export function presentTicket(settings: Settings, ticket: Ticket) {
  const [pause, takeover] = [pauseOf(ticket.phase), takeoverOf(ticket)];
  const { id, status, goal, thread, mandate, speculative, adoptedBy, machine, workspace, place } = ticket;
  const { branch, pull, result, createdAt, updatedAt } = ticket;
  const where = { machine, workspace, folder: place?.folder ?? null };

  return {
    id,
    status,
    waitsFor: reasonForWaiting(ticket),
    pausedBy: pause ? nameOf(settings, pause.by) : null,
    takenOverBy: takeover ? nameOf(settings, takeover.by) : null,
    private: ticket.withheld ?? false,
    privateTo: ticket.chat && nameOf(settings, ticket.chat),
    shared: isSeenByColleagues(ticket),
    sharedWith: ticket.shared ? [] : ticket.givers.map((person) => nameOf(settings, person)),
    title: ticket.title,
    goal,
    thread,
    mandate: presentMandate(settings, mandate),
    author: nameOf(settings, ticket.author),
    speculative,
    adoptedBy,
    ...where,
    branch: (takeover && (takeover.mark?.branch ?? place?.branch)) ?? branch,
    pull: presentPull(pull),
    workspaces: holdsSeveral(ticket) ? heldBy(ticket).map(presentWorkspace) : undefined,
    merged: ticket.merged,
    notMerged: leftToMerge(ticket),
    result,
    plan: planAsShown(ticket.plan, ticket.phase),
    createdAt,
    updatedAt,
  };
}

/** The Web UI takes the newest run of a workflow whose run is not named. */
function workflowUrl(env: Environment, space: string, { id }: Ticket): string | null {
  const ui = temporalUiUrl(env);
  const namespace = encodeURIComponent(env.TEMPORAL_NAMESPACE);
  return ui ? `${ui}/namespaces/${namespace}/workflows/${encodeURIComponent(workflowId(space, 'ticket', id))}` : null;
}

export function ticketRoutes(
  db: Database<
    | 'tickets'
    | 'subscriptions'
    | 'triggers'
    | 'jobs'
    | 'usage'
    | 'transcripts'
    | 'stops'
    | 'previews'
    | 'receipts'
    | 'approvals'
    | 'settings'
  >,
  { env }: { env: Environment },
): Router {
  const { read } = db;
  return routes(
    serve(TICKETS.listTickets, async ({ query: { status, after, limit }, reader }) => {
      const settings = await read.settings.current();
      const statuses = status === 'open' ? OPEN_STATUSES : status && [status];

      return page(
        await read.tickets.list({ statuses, reader: readerOfAllTickets(reader), before: after, limit: limit + 1 }),
        limit,
        (ticket) => presentTicket(settings, ticket),
        byId,
      );
    }),

    serve(TICKETS.getTicket, async ({ params, reader }) => {
      const ticket = await ticketOrOutline(read, reader, params.id);
      const presented = presentTicket(await read.settings.current(), ticket);
      const subscriptions = ticket.withheld ? [] : await read.subscriptions.of(ticket.id);
      const jobs = await read.jobs.latest(ticket, MAX_JOBS_SHOWN);
      const subagents = await read.tickets.subagentsOf(ticket, MAX_SUBAGENTS_SHOWN);
      return {
        ...presented,
        mandate: {
          ...presented.mandate,
          text: ticket.withheld ? '' : (await read.triggers.get(ticket.mandate.trigger)).text,
        },
        threads: subscriptions.filter(({ active }) => active).map(({ thread }) => thread),
        jobs: jobs.map(presentJob),
        previews: (await read.previews.list(ticket, reader)).map(presentPreview),
        receipts: (await read.receipts.of(ticket)).map(presentReceipt),
        subagents: subagents.map(({ id, status, goal }) => ({ id, status, goal })),
        usage: await read.usage.total(ticket.id),
        workflowUrl: workflowUrl(env, db.space, ticket),
      };
    }),

    serve(TICKETS.getTranscript, async ({ params, query: { after = -1, limit }, reader }) => {
      const ticket = await readableTicket(read, reader, params.id, { subagents: true });
      const rows = await read.transcripts.page(ticket, after, limit + 1);
      return page(
        rows,
        limit,
        ({ seq, at, entry }) => ({ seq, at, ...forPeople(entry) }),
        ({ seq }) => seq,
      );
    }),

    serve(TICKETS.stopTicket, ({ params, caller, reader }) =>
      db.transaction(async (tx) => {
        const open = () => stoppableTicket(tx, reader, params.id);
        await tx.stops.stop(await open(), { by: caller.id });
        return presentTicket(await tx.settings.current(), await open());
      }),
    ),
  );
}
