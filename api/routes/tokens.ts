import type { Router } from 'express';
import { ACCESS_API } from '../../domain/api/access.js';
import { Problem } from '../../domain/errors.js';
import { type Caller, memberNamed, nameOf } from '../../domain/people/people.js';
import type { Database } from '../../store/database.js';
import type { Token } from '../../store/people/tokens.js';
import { onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

const isOwn = (caller: Caller, { kind, name }: Pick<Token, 'kind' | 'name'>) => kind !== 'bridge' && name === caller.id;

export function tokenRoutes(db: Database<'tokens' | 'audit' | 'settings'>): Router {
  const { read } = db;
  async function tokensOf(caller: Caller): Promise<Token[]> {
    const settings = await read.settings.current();
    return (await read.tokens.list())
      .filter((token) => caller.role === 'owner' || isOwn(caller, token))
      .map((token) => (token.kind === 'bridge' ? token : { ...token, name: nameOf(settings, token.name) }));
  }

  return routes(
    serve(ACCESS_API.listTokens, async ({ caller }) => onePage(await tokensOf(caller))),

    serve(ACCESS_API.addToken, async ({ body: { name: given, bridge }, caller }) => {
      const kind = bridge ? 'bridge' : 'person';
      const { id: holder, name } = bridge
        ? { id: given, name: given }
        : memberNamed(await read.settings.current(), given);
      // If any token could make tokens, a stolen one could make its own successor before it is revoked.
      if (caller.token !== 'instance')
        throw new Problem(403, "Tokens are made with the instance's own token, on the server.");
      return db.transaction(async (tx) => {
        const { id, secret } = await tx.tokens.add(kind, holder);
        await tx.audit.add(caller.id, 'token added', id, { kind, name });
        return { id, kind, name, token: secret };
      });
    }),

    serve(ACCESS_API.revokeToken, async ({ params, caller }) => {
      const token = found(
        (await tokensOf(caller)).find(({ id }) => id === params.id),
        'token',
      );
      await db.transaction(async (tx) => {
        await tx.tokens.revoke(token.id);
        await tx.audit.add(caller.id, 'token revoked', token.id, { kind: token.kind, name: token.name });
      });
      return token;
    }),
  );
}
