import { createHash, randomBytes } from 'node:crypto';
import { newId } from '../../domain/ids.js';
import type { Session } from '../sql.js';

const PREFIXES = {
  person: 'sat_',
  bridge: 'sat_',
  peer: 'sat_',
  machine: 'sam_',
  join: '',
  link: '',
  session: '',
  previewCode: '',
  previewSession: '',
};

export interface Token {
  id: string;
  kind: keyof typeof PREFIXES;
  /** A person's or a peer's id, or the name of a bridge or a machine. */
  name: string;
  at: Date;
  /** For a sign-in link or a session, this is the person's token that asked for it. For a preview it may be a session. */
  madeWith?: string | null;
  /** The key of the one space in which it works. Null if it works in all of its holder's. */
  space?: string | null;
}

/** These belong to no one space, unless they are made for one. */
const OF_INSTANCE: Token['kind'][] = ['person', 'bridge', 'link', 'session'];

const hashOf = (secret: string) => createHash('sha256').update(secret).digest('hex');

/** Only hashes are kept, so a token is shown once, when it is made. */
export function tokensTable({ sql, space }: Session) {
  async function findAnywhere(secret: string, ...kinds: Token['kind'][]): Promise<Token | undefined> {
    const [token] = await sql<Token>`
      SELECT id, kind, name, at, made_with AS "madeWith", space FROM tokens
      WHERE hash = ${hashOf(secret)} AND kind = ANY (${kinds}) AND ends_at > clock_timestamp()`;
    return token;
  }

  return {
    async add(
      kind: Token['kind'],
      name: string,
      {
        lifeMs,
        madeWith,
        bound = !OF_INSTANCE.includes(kind),
        secret = PREFIXES[kind] + randomBytes(24).toString('base64url'),
      }: { lifeMs?: number; madeWith?: Token['madeWith']; bound?: boolean; secret?: string } = {},
    ) {
      const id = newId('tok');
      await sql`
        INSERT INTO tokens (id, hash, kind, name, made_with, space, ends_at)
        VALUES (${id}, ${hashOf(secret)}, ${kind}, ${name}, ${madeWith}, ${bound ? space : null},
          coalesce(now() + ${lifeMs} * interval '1 ms', 'infinity'))
        ON CONFLICT (hash) DO NOTHING`;
      return { id, secret };
    },

    /** A token that is bound to another space is not found. */
    async find(secret: string, ...kinds: Token['kind'][]): Promise<Token | undefined> {
      const token = await findAnywhere(secret, ...kinds);
      return (token?.space ?? space) === space ? token : undefined;
    },

    /** This is for choosing the space in which a request is served. */
    findAnywhere,

    /** Lists the tokens of people and bridges, the dashboard's sessions, and the tokens of this space's peers. */
    list(): Promise<Token[]> {
      return sql<Token>`
        SELECT id, kind, name, at FROM tokens
        WHERE kind IN ('person', 'bridge', 'peer', 'session') AND (kind <> 'peer' OR space = ${space}) AND ends_at > now()
        ORDER BY position`;
    },

    async revoke(id: string): Promise<void> {
      await sql`UPDATE tokens SET ends_at = '-infinity' WHERE id = ${id} OR made_with = ${id}`;
    },

    async isValid(id: string): Promise<boolean> {
      return (await sql`SELECT FROM tokens WHERE id = ${id} AND ends_at > clock_timestamp()`).length > 0;
    },

    async revokePeople(ids: string[]): Promise<void> {
      await sql`
        UPDATE tokens SET ends_at = '-infinity' WHERE kind IN ('person', 'link', 'session', 'previewCode', 'previewSession')
          AND name = ANY (${ids})`;
    },

    async revokePeersExcept(ofSpace: string, ids: string[]): Promise<void> {
      await sql`
        UPDATE tokens SET ends_at = '-infinity'
        WHERE kind = 'peer' AND space = ${ofSpace} AND name <> ALL (${ids}) AND ends_at > now()`;
    },

    async revokeMachine(name: string): Promise<void> {
      await sql`UPDATE tokens SET ends_at = '-infinity' WHERE kind IN ('machine', 'join') AND name = ${name} AND space = ${space}`;
    },
  };
}
