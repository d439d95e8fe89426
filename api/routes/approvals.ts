import type { Router } from 'express';
import { MACHINES } from '../../domain/api/machines.js';
import type { Approval } from '../../domain/calls/approvals.js';
import { readerOfCaller } from '../../domain/people/access.js';
import { type Caller, nameOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Database, Slice } from '../../store/database.js';
import { onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

type Tables = 'approvals' | 'settings';

function present(settings: Settings, { id, job, ticket, machine, action, where, state, by, expiresAt }: Approval) {
  return { id, job, ticket, machine, action, where, state, by: by && nameOf(settings, by), expiresAt };
}

async function open(store: Slice<Tables>, id: string, caller: Caller): Promise<Approval> {
  const approval = await store.approvals.find(id, readerOfCaller(caller));
  const isTheirs = approval && (await store.approvals.concerns(approval, caller.id));
  return found(isTheirs ? approval : undefined, 'request for your approval');
}

export function approvalRoutes(db: Database<Tables>): Router {
  const { read } = db;

  return routes(
    serve(MACHINES.listApprovals, async ({ caller }) => {
      const settings = await read.settings.current();
      return onePage((await read.approvals.pendingFor(caller.id)).map((approval) => present(settings, approval)));
    }),

    serve(MACHINES.getApproval, async ({ params, caller }) =>
      present(await read.settings.current(), await open(read, params.id, caller)),
    ),

    serve(MACHINES.decideApproval, ({ params: { id }, body, caller }) =>
      db.transaction(async (tx) => {
        await tx.approvals.decide(await open(tx, id, caller), body.verdict, caller.id);
        return present(await tx.settings.current(), await open(tx, id, caller));
      }),
    ),
  );
}
