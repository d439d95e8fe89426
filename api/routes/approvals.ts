import type { Router } from 'express';
import { MACHINES } from '../../domain/api/machines.js';
import type { Approval } from '../../domain/calls/approvals.js';
import type { Database, Slice } from '../../store/database.js';
import { onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

type Tables = 'approvals' | 'tickets';

function present({ id, job, ticket, machine, action, where, state, by, expiresAt }: Approval) {
  return { id, job, ticket, machine, action, where, state, by, expiresAt };
}

async function concerns(read: Slice<Tables>, approval: Approval, person: string): Promise<boolean> {
  return (
    (await read.approvals.approvers(approval)).includes(person) ||
    (await read.tickets.get(approval.ticket)).author === person
  );
}

export function approvalRoutes(db: Database<Tables>): Router {
  async function open(read: Slice<Tables>, id: string, person: string): Promise<Approval> {
    const approval = await read.approvals.find(id);
    return found(
      approval && (await concerns(read, approval, person)) ? approval : undefined,
      'request for your approval',
    );
  }

  return routes(
    serve(MACHINES.listApprovals, async ({ caller }) => {
      const items = [];
      for (const each of await db.read.approvals.pending()) {
        if (await concerns(db.read, each, caller.name)) items.push(present(each));
      }
      return onePage(items);
    }),

    serve(MACHINES.getApproval, async ({ params, caller }) => present(await open(db.read, params.id, caller.name))),

    serve(MACHINES.decideApproval, ({ params: { id }, body, caller: { name } }) =>
      db.transaction(async (tx) => {
        await tx.approvals.decide(await open(tx, id, name), body.verdict, name);
        return present(await open(tx, id, name));
      }),
    ),
  );
}
