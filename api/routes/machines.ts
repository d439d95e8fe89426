import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse, Refusal } from '../../domain/errors.js';
import { LOCAL_MACHINE, type Machine, onDemand } from '../../domain/machines.js';
import { memberNamed } from '../../domain/people.js';
import { machineName, word } from '../../domain/settings-fields.js';
import type { Database } from '../../store/database.js';
import { callerOf, requireOwner } from '../auth.js';
import { found } from '../problems.js';

const newMachine = z.object({ name: machineName, owner: word.optional(), shared: z.boolean().default(false) });

function present({ name, owner, state, labels, workspaces, sandbox, seenAt, problem }: Machine) {
  return {
    name,
    owner,
    state,
    labels,
    workspaces: workspaces.map((each) => each.name),
    sandbox: seenAt && sandbox,
    seenAt,
    problem: problem ?? null,
  };
}

export function machineRoutes(db: Database<'machines' | 'fleet' | 'settings'>): Router {
  const { read } = db;
  return Router()
    .get('/machines', async (_request, response) => {
      const kinds = (await read.settings.current()).machines.onDemand.map(onDemand);
      response.json({ items: [...(await read.machines.list()), ...kinds].map(present), next: null });
    })
    .post('/machines', async (request, response) => {
      const caller = callerOf(request);
      const { name, shared, owner: given } = parseOrRefuse(newMachine, request.body);
      if (shared && given) throw new Refusal('A machine is either shared or has an owner.');
      const settings = await read.settings.current();
      const owner = shared ? null : memberNamed(settings, given ?? caller.name);
      if (owner !== caller.name) requireOwner(request, 'add a machine for others');
      const { onDemand: kinds, inviteTime } = settings.machines;
      if (kinds.some((kind) => kind.name === name))
        throw new Refusal(`"${name}" is a machine on demand; choose another name.`);
      const token = await db.transaction((tx) => tx.fleet.invite(name, owner, caller.name, inviteTime));
      response.status(201).json({ name, owner, token, expiresAt: new Date(Date.now() + inviteTime) });
    })
    .delete('/machines/:name', async (request, response) => {
      const caller = callerOf(request);
      const names = (await read.machines.list()).map((each) => each.name).join(', ');
      const { name, owner } = found(await read.machines.find(request.params.name), `machine; there are ${names}`);
      if (owner !== caller.name) requireOwner(request, 'revoke a machine that is not their own');
      if (name === LOCAL_MACHINE)
        throw new Refusal(
          'The local machine is part of the server. To keep work off it, put "people: []" in its policy.',
        );
      await db.transaction((tx) => tx.fleet.revoke(name, caller.name, `${caller.name} revoked the machine ${name}`));
      response.json(present(await read.machines.get(name)));
    });
}
