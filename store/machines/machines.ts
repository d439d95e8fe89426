import { newId } from '../../domain/ids.js';
import { type Machine, NO_TERMS, onDemand, type Principal, type Terms } from '../../domain/machines/machines.js';
import { idsOf, type KnownNames, learnNames, nameOnMachine } from '../../domain/machines/names.js';
import { isPeerId } from '../../domain/peers/peers.js';
import { type Actor, mayUseMachine } from '../../domain/people/access.js';
import { type Directory, nameOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import { principalOf, type Ticket } from '../../domain/tickets/tickets.js';
import { json, only, type Session } from '../sql.js';

type Row = Pick<Machine, 'name' | 'owner' | 'pool' | 'state'> & {
  terms: Terms | null;
  seen_at: Date;
  known_names: KnownNames;
};

const MAX_MACHINES = 1000;

function toMachine({ name, owner, pool, state, terms, seen_at, known_names: knownNames }: Row): Machine {
  const { people, approvers, ...offered } = terms ?? NO_TERMS;
  return {
    ...offered,
    people: Array.isArray(people) ? idsOf(knownNames, people) : people,
    approvers: approvers && idsOf(knownNames, approvers),
    name,
    owner,
    knownNames,
    pool,
    state,
    seenAt: terms && seen_at,
  };
}

/** A view of the machines. They join and leave through `fleet`. */
export function machinesView({ sql }: Session) {
  async function find(name: string): Promise<Machine | undefined> {
    return (await sql<Row>`SELECT * FROM machines WHERE name = ${name}`).map(toMachine)[0];
  }

  /** Lists the machines that have not been revoked. */
  async function list(): Promise<Machine[]> {
    return (await sql<Row>`SELECT * FROM machines WHERE state <> 'revoked' ORDER BY name LIMIT ${MAX_MACHINES}`).map(
      toMachine,
    );
  }

  return {
    find,
    list,
    get: async (name: string): Promise<Machine> => only([await find(name)].filter((each) => each !== undefined)),

    /** The machines, and the kinds of machine on demand, that a Ticket can be placed on. */
    async offers({ machines }: Settings): Promise<Machine[]> {
      const joined = (await list()).filter(({ state, pool }) => state !== 'invited' && pool === null);
      return [...joined, ...machines.onDemand.map(onDemand)];
    },

    async mayBeUsedBy({ machine }: Ticket, actor: Actor): Promise<boolean> {
      return mayUseMachine(machine === null ? undefined : await find(machine), actor);
    },

    /** Notes whom the names in machines' policies mean. It is called whenever those names or the people change. */
    async learnNames(directory: Directory, machine?: string): Promise<void> {
      const rows = await sql<Row>`
        SELECT * FROM machines WHERE state <> 'revoked' AND terms IS NOT NULL AND (${machine}::text IS NULL OR name = ${machine})`;
      for (const { name, owner, terms, known_names: knownNames } of rows) {
        const named = [...(Array.isArray(terms?.people) ? terms.people : []), ...(terms?.approvers ?? [])];
        const learned = json(learnNames({ owner, knownNames }, named, directory));
        if (learned !== json(knownNames)) await sql`UPDATE machines SET known_names = ${learned} WHERE name = ${name}`;
      }
    },

    /** For whom the Ticket works, in the words that this machine's daemon checks against its policy. */
    async principalOn(machine: string, ticket: Ticket, directory: Directory): Promise<Principal> {
      const { person, origin } = principalOf(ticket);
      if (isPeerId(person)) return { person, origin };
      const known = await find(machine);
      return { person: known ? nameOnMachine(known, person, directory) : nameOf(directory, person), origin };
    },

    /** The name of the machine that a Ticket gets for this offer. One on demand is started when it is first needed. */
    async take(offer: Machine): Promise<string> {
      if (offer.state !== 'on demand') return offer.name;
      const name = newId('tkt').replace('tkt_', `${offer.name}-`);
      const { workspaces, labels, guests, sandbox } = offer;
      await sql`
        INSERT INTO machines (name, pool, state, terms)
        VALUES (${name}, ${offer.name}, 'invited', ${json({ workspaces, labels, guests, sandbox } satisfies Terms)})`;
      return name;
    },
  };
}
