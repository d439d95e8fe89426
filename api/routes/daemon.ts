import { Router } from 'express';
import { z } from 'zod';
import { callResult, workspace } from '../../domain/calls.js';
import { parseOrRefuse } from '../../domain/errors.js';
import type { Database } from '../../store/database.js';

/** All that a machine's token is good for: saying that it is there, and taking and answering its own calls. */
export function daemonRoutes(db: Database<'machines' | 'calls'>, machine: string): Router {
  return Router()
    .put('/presence', async (request, response) => {
      const { workspaces } = parseOrRefuse(z.object({ workspaces: z.array(workspace).max(200) }), request.body);
      await db.transaction((tx) => tx.machines.announce(machine, workspaces));
      response.status(204).end();
    })
    .post('/calls/:id/claim', async (request, response) => {
      const { disk } = parseOrRefuse(z.object({ disk: z.string().min(1).max(100) }), request.body);
      response.json({ call: (await db.transaction((tx) => tx.calls.claim(request.params.id, machine, disk))) ?? null });
    })
    .put('/calls/:id/result', async (request, response) => {
      const result = parseOrRefuse(callResult, request.body);
      await db.transaction((tx) => tx.calls.answer(request.params.id, machine, result));
      response.status(204).end();
    });
}
