import type { Router } from 'express';
import { ACCESS_API } from '../../domain/api/access.js';
import { Problem } from '../../domain/errors.js';
import { memberNamed, type Caller } from '../../domain/people/people.js';
import type { Database } from '../../store/database.js';
import type { Token } from '../../store/people/tokens.js';
import { onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';

const isOwn = (caller: Caller, { kind, name }: Pick<Token, 'kind' | 'name'>) =>
  kind !== 'bridge' && name === caller.name;

export function tokenRoutes(db: Database<'tokens' | 'audit' | 'settings'>): Router {
  const { read } = db;
  const tokensOf = async (caller: Caller) =>
    (await read.tokens.list()).filter((token) => caller.role === 'owner' || isOwn(caller, token));

  return routes(
    serve(ACCESS_API.listTokens, async ({ caller }) => onePage(await tokensOf(caller))),

    serve(ACCESS_API.addToken, async ({ body: { name: given, bridge }, caller }) => {
      const kind = bridge ? 'bridge' : 'person';
      const name = bridge ? given : memberNamed(await read.settings.current(), given);
      // Otherwise a stolen token could make its own successor before it is revoked.
      if (caller.token !== 'instance')
        throw new Problem(403, "Tokens are made with the instance's own token, on the server.");
      return db.transaction(async (tx) => {
        const { id, secret } = await tx.tokens.add(kind, name);
        await tx.audit.add(caller.name, 'token added', id, { kind, name });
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
        await tx.audit.add(caller.name, 'token revoked', token.id, { kind: token.kind, name: token.name });
      });
      return token;
    }),
  );
}
