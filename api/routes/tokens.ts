import { Router } from 'express';
import { z } from 'zod';
import { parseOrRefuse, Problem } from '../../domain/errors.js';
import { memberNamed, type Caller } from '../../domain/people.js';
import { word } from '../../domain/settings-fields.js';
import type { Database } from '../../store/database.js';
import type { Token } from '../../store/tokens.js';
import { callerOf } from '../auth.js';
import { found } from '../problems.js';

const newToken = z.object({ name: word, bridge: z.boolean().default(false) });

const isOwn = (caller: Caller, { kind, name }: Pick<Token, 'kind' | 'name'>) =>
  kind !== 'bridge' && name === caller.name;

export function tokenRoutes(db: Database<'tokens' | 'audit' | 'settings'>): Router {
  const { read } = db;
  const tokensOf = async (caller: Caller) =>
    (await read.tokens.list()).filter((token) => caller.role === 'owner' || isOwn(caller, token));

  return Router()
    .get('/tokens', async (request, response) => {
      response.json({ items: await tokensOf(callerOf(request)), next: null });
    })
    .post('/tokens', async (request, response) => {
      const caller = callerOf(request);
      const { name: given, bridge } = parseOrRefuse(newToken, request.body);
      const kind = bridge ? 'bridge' : 'person';
      const name = bridge ? given : memberNamed(await read.settings.current(), given);
      // Otherwise a stolen token could make its own successor before it is revoked.
      if (caller.token !== 'instance')
        throw new Problem(403, "Tokens are made with the instance's own token, on the server.");
      const { id, secret } = await db.transaction(async (tx) => {
        const token = await tx.tokens.add(kind, name);
        await tx.audit.add(caller.name, 'token added', token.id, { kind, name });
        return token;
      });
      response.status(201).json({ id, kind, name, token: secret });
    })
    .delete('/tokens/:id', async (request, response) => {
      const caller = callerOf(request);
      const token = found(
        (await tokensOf(caller)).find(({ id }) => id === request.params.id),
        'token',
      );
      await db.transaction(async (tx) => {
        await tx.tokens.revoke(token.id);
        await tx.audit.add(caller.name, 'token revoked', token.id, { kind: token.kind, name: token.name });
      });
      response.json(token);
    });
}
