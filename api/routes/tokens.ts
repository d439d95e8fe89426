import type { Router } from 'express';
import { ACCESS_API } from '../../domain/api/access.js';
import { Problem, Refusal } from '../../domain/errors.js';
import { peerId, peerNamed, peerWithId } from '../../domain/peers/peers.js';
import { type Caller, memberNamed, nameOf } from '../../domain/people/people.js';
import type { Settings } from '../../domain/settings/settings.js';
import type { Database } from '../../store/database.js';
import type { Token } from '../../store/people/tokens.js';
import { onePage } from '../paging.js';
import { found } from '../problems.js';
import { routes, serve } from '../serve.js';
import { spaceNameIn } from '../spaces/choose.js';

const isOwn = (caller: Caller, { kind, name }: Pick<Token, 'kind' | 'name'>) => kind !== 'bridge' && name === caller.id;

function holderOf(settings: Settings, kind: Token['kind'], given: string): { id: string; name: string } {
  if (kind === 'bridge') return { id: given, name: given };
  if (kind !== 'peer') return memberNamed(settings, given);
  const peer = peerNamed(settings, given);
  if (!peer) {
    const elsewhere =
      settings.spaceName === undefined ? '' : `, or name the space that lists it in place of ${settings.spaceName}`;
    throw new Refusal(`${given} is not a peer; add it to peers in settings first${elsewhere}.`);
  }
  return { id: peerId(peer.name), name: peer.name };
}

function nameOn(settings: Settings, { kind, name }: Token): string {
  if (kind === 'bridge') return name;
  return peerWithId(settings, name)?.name ?? nameOf(settings, name);
}

export function tokenRoutes(db: Database<'tokens' | 'audit' | 'settings'>): Router {
  const { read } = db;
  async function tokensOf(caller: Caller): Promise<Token[]> {
    const settings = await read.settings.current();
    return (await read.tokens.list())
      .filter((token) => caller.role === 'owner' || isOwn(caller, token))
      .map((token) => ({ ...token, name: nameOn(settings, token) }));
  }

  return routes(
    serve(ACCESS_API.listTokens, async ({ caller }) => onePage(await tokensOf(caller))),

    serve(ACCESS_API.addToken, async ({ body: { name: given, bridge, peer }, caller, request }) => {
      const kind = bridge ? 'bridge' : peer ? 'peer' : 'person';
      const { id: holder, name } = holderOf(await read.settings[kind === 'peer' ? 'current' : 'whole'](), kind, given);
      // If any token could make tokens, a stolen one could make its own successor before it is revoked.
      if (caller.token !== 'instance')
        throw new Problem(403, "Tokens are made with the instance's own token, on the server.");
      return db.transaction(async (tx) => {
        const { id, secret } = await tx.tokens.add(kind, holder, {
          bound: kind === 'peer' || (kind === 'bridge' && spaceNameIn(request) !== undefined),
        });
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
