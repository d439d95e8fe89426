import { newId } from '../../domain/ids.js';
import { admits, type Machine, NO_TERMS, onDemand, type Terms } from '../../domain/machines/machines.js';
import { hasAuthority } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { json, only, type Session } from '../sql.js';

type Row = Pick<Machine, 'name' | 'owner' | 'pool' | 'state'> & { terms: Terms | null; seen_at: Date };

const MAX_MACHINES = 1000;

const toMachine = ({ name, owner, pool, state, terms, seen_at }: Row): Machine => ({
  ...(terms ?? NO_TERMS),
  name,
  owner,
  pool,
  state,
  seenAt: terms && seen_at,
});

/** Which machines there are. They join and leave through the fleet. */
export function machinesView({ sql }: Session) {
  async function find(name: string): Promise<Machine | undefined> {
    return (await sql<Row>`SELECT * FROM machines WHERE name = ${name}`).map(toMachine)[0];
  }

  /** Without those that were revoked. */
  async function list(): Promise<Machine[]> {
    return (await sql<Row>`SELECT * FROM machines WHERE state <> 'revoked' ORDER BY name LIMIT ${MAX_MACHINES}`).map(
      toMachine,
    );
  }

  return {
    find,
    list,
    get: async (name: string): Promise<Machine> => only([await find(name)].filter((each) => each !== undefined)),

    /** What a Ticket can be put on. */
    async offers({ machines }: Settings): Promise<Machine[]> {
      const joined = (await list()).filter(({ state, pool }) => state !== 'invited' && pool === null);
      return [...joined, ...machines.onDemand.map(onDemand)];
    },

    /** Steering a Ticket takes the right to use its machine. Bots and guests need none: their words are only data. */
    async maySteer({ machine }: Ticket, { author, role }: Pick<Trigger, 'author' | 'role'>): Promise<boolean> {
      const its = machine !== null && hasAuthority(role) ? await find(machine) : undefined;
      return !its || admits(its, author);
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
