import type { Router } from 'express';
import { MACHINES } from '../../domain/api/machines.js';
import { Refusal } from '../../domain/errors.js';
import { LOCAL_MACHINE, type Machine, onDemand } from '../../domain/machines/machines.js';
import { describeOutdatedName } from '../../domain/machines/names.js';
import { memberNamed, nameOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Database } from '../../store/database.js';
import { requireOwner } from '../auth.js';
import { onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

function present(settings: Settings, machine: Machine) {
  const { name, owner, state, labels, workspaces, sandbox, seenAt, problem, version } = machine;
  return {
    name,
    owner: owner && nameOf(settings, owner),
    state,
    labels,
    workspaces: workspaces.map((each) => each.name),
    sandbox: seenAt && sandbox,
    seenAt,
    problem: problem ?? describeOutdatedName(machine, settings) ?? null,
    version: version ?? null,
  };
}

export function machineRoutes(db: Database<'machines' | 'fleet' | 'settings'>): Router {
  const { read } = db;
  return routes(
    serve(MACHINES.listMachines, async () => {
      const settings = await read.settings.current();
      const kinds = settings.machines.onDemand.map(onDemand);
      return onePage([...(await read.machines.list()), ...kinds].map((machine) => present(settings, machine)));
    }),

    serve(MACHINES.addMachine, async ({ body: { name, shared, owner: given }, caller, request }) => {
      if (shared && given) throw new Refusal('A machine is either shared or has an owner.');
      const settings = await read.settings.current();
      const owner = shared ? null : memberNamed(settings, given ?? caller.id);
      if (owner?.id !== caller.id) requireOwner(request, 'add a machine for others');
      const { onDemand: kinds, inviteTime } = settings.machines;
      if (kinds.some((kind) => kind.name === name))
        throw new Refusal(`"${name}" is a machine on demand; choose another name.`);
      const token = await db.transaction((tx) => tx.fleet.invite(name, owner, caller.id, inviteTime));
      return { name, owner: owner?.name ?? null, token, expiresAt: new Date(Date.now() + inviteTime) };
    }),

    serve(MACHINES.revokeMachine, async ({ params, caller, request }) => {
      const names = (await read.machines.list()).map((each) => each.name).join(', ');
      const { name, owner } = found(await read.machines.find(params.name), `machine; there are ${names}`);
      if (owner !== caller.id) requireOwner(request, 'revoke a machine that is not their own');
      if (name === LOCAL_MACHINE)
        throw new Refusal(
          'The local machine is part of the server. To keep work off it, put "people: []" in its policy.',
        );
      await db.transaction((tx) => tx.fleet.revoke(name, caller.id, `${caller.name} revoked the machine ${name}`));
      return present(await read.settings.current(), await read.machines.get(name));
    }),
  );
}
