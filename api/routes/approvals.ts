import { Router } from 'express';
import { z } from 'zod';
import { type Approval, verdict } from '../../domain/approvals.js';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Database, Slice } from '../../store/database.js';
import { callerOf } from '../auth.js';
import { found } from '../problems.js';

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

  return Router()
    .get('/approvals', async (request, response) => {
      const items = [];
      for (const each of await db.read.approvals.pending()) {
        if (await concerns(db.read, each, callerOf(request).name)) items.push(present(each));
      }
      response.json({ items, next: null });
    })
    .get('/approvals/:id', async (request, response) => {
      response.json(present(await open(db.read, request.params.id, callerOf(request).name)));
    })
    .post('/approvals/:id', async (request, response) => {
      const body = parseOrRefuse(z.object({ verdict }), request.body);
      const { name } = callerOf(request);
      const decided = await db.transaction(async (tx) => {
        await tx.approvals.decide(await open(tx, request.params.id, name), body.verdict, name);
        return open(tx, request.params.id, name);
      });
      response.json(present(decided));
    });
}
