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
}

const hashOf = (secret: string) => createHash('sha256').update(secret).digest('hex');

/** Only hashes are kept, so a token is shown once, when it is made. */
export function tokensTable({ sql }: Session) {
  return {
    async add(
      kind: Token['kind'],
      name: string,
      {
        lifeMs,
        madeWith,
        secret = PREFIXES[kind] + randomBytes(24).toString('base64url'),
      }: { lifeMs?: number; madeWith?: Token['madeWith']; secret?: string } = {},
    ) {
      const id = newId('tok');
      await sql`
        INSERT INTO tokens (id, hash, kind, name, made_with, ends_at)
        VALUES (${id}, ${hashOf(secret)}, ${kind}, ${name}, ${madeWith},
                coalesce(now() + ${lifeMs} * interval '1 ms', 'infinity'))
        ON CONFLICT (hash) DO NOTHING`;
      return { id, secret };
    },

    async find(secret: string, ...kinds: Token['kind'][]): Promise<Token | undefined> {
      const [token] = await sql<Token>`
        SELECT id, kind, name, at, made_with AS "madeWith" FROM tokens
        WHERE hash = ${hashOf(secret)} AND kind = ANY (${kinds}) AND ends_at > clock_timestamp()`;
      return token;
    },

    /** Lists the tokens of people, bridges and peers, and the dashboard's sessions. */
    list(): Promise<Token[]> {
      return sql<Token>`
        SELECT id, kind, name, at FROM tokens
        WHERE kind IN ('person', 'bridge', 'peer', 'session') AND ends_at > now() ORDER BY position`;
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

    async revokePeer(id: string): Promise<void> {
      await sql`UPDATE tokens SET ends_at = '-infinity' WHERE kind = 'peer' AND name = ${id}`;
    },

    async revokeMachine(name: string): Promise<void> {
      await sql`UPDATE tokens SET ends_at = '-infinity' WHERE kind IN ('machine', 'join') AND name = ${name}`;
    },
  };
}
