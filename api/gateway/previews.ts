/** The gateway's part in previews: a daemon opens and ends them, and dials their tunnels. */
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import { isIPv6, type Socket } from 'node:net';
import { hostname } from 'node:os';
import { Router } from 'express';
import { z } from 'zod';
import { messageOf, parseOrRefuse, Problem } from '../../domain/errors.js';
import { newId } from '../../domain/ids.js';
import { endingOnMachine, lifeMs, MAX_PREVIEWS } from '../../domain/previews/previews.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { log } from '../../runtime/log.js';
import type { PerSpace } from '../../runtime/per-space.js';
import type { PreviewAddresses } from '../../runtime/preview-addresses.js';
import { APP_SILENT, PREVIEW_ENDED, splice, TUNNEL_PROTOCOL } from '../../runtime/preview-tunnel.js';
import type { Database, Spaces } from '../../store/database.js';
import { bearerOf, isSameSecret } from '../auth.js';
import type { Tunnels } from './tunnels.js';

/** These routes are behind the check of the machine's credential, and the parser of JSON. */
export function previewRoutes(db: Database<'calls' | 'tickets' | 'previews'>, addresses?: PreviewAddresses): Router {
  return Router()
    .post('/calls/:id/preview', async (request, response) => {
      const allowed = parseOrRefuse(z.object({ lifeMs }), request.body);
      const machine = response.locals.machine as string;
      if (!addresses) throw new Problem(409, 'The server has no SUPER_AGENT_PREVIEW_URL; see docs/previews.md.');
      const opened = await db.transaction(async (tx) => {
        const call = await tx.calls.openOn(machine, request.params.id);
        if (call?.input.kind !== 'preview') throw new Problem(404, 'This machine has no such call for a preview.');
        const { port, lifeMs: wantedMs } = call.input;
        const ticket = await tx.tickets.get(call.ticket);
        if (ticket.machine !== machine) throw new Problem(409, 'The Ticket has left this machine.');
        if ((await tx.previews.shownBy(ticket.id)).filter((each) => each.port !== port).length >= MAX_PREVIEWS)
          throw new Problem(409, `A Ticket may show at most ${MAX_PREVIEWS} ports. Stop a preview first.`);
        const id = newId('prv');
        const url = `${addresses.originOf(id)}/`;
        return tx.previews.open(ticket, { id, port, url }, Math.min(wantedMs, allowed.lifeMs));
      });
      response.json(opened);
    })
    .post('/previews/:id/end', async (request, response) => {
      const { why } = parseOrRefuse(endingOnMachine, request.body);
      const preview = await db.read.previews.withId(request.params.id);
      if (!preview || preview.machine !== response.locals.machine)
        throw new Problem(404, 'This machine has no such preview.');
      await db.transaction((tx) => tx.previews.end(preview.id, why));
      response.json({});
    });
}

function refuse(socket: Socket, status: number): void {
  socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`);
  socket.destroySoon();
}

/** Resolves once the answer has gone out. Node aborts if HTTP/2 takes over a socket on which a write is under way. */
function accept(socket: Socket): Promise<unknown> {
  const answer = `HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: ${TUNNEL_PROTOCOL}\r\n\r\n`;
  return new Promise((resolve) => socket.setTimeout(0).setNoDelay().write(answer, resolve));
}

/** Where other API processes reach this gateway: where the daemon did, unless that is a loopback which they do not share. */
function gatewayAt({ localAddress = '', localPort }: Socket, listensEverywhere: boolean): string {
  const address = localAddress.replace(/^::ffff:/, '');
  const host = listensEverywhere && /^(127\.|::1$)/.test(address) ? hostname() : address;
  return `https://${isIPv6(host) ? `[${host}]` : host}:${localPort}`;
}

/** Handles the gateway's `upgrade` event, for a daemon that dials a tunnel and for another API process that uses one. */
export function previewUpgrades(spaces: Spaces, tunnelsOfSpaces: PerSpace<Tunnels>, listensEverywhere: boolean) {
  async function takeTunnel(id: string, secret: string, socket: Socket): Promise<void> {
    const token = await spaces.first.read.tokens.findAnywhere(secret, 'machine');
    if (!token) return refuse(socket, 401);
    const tunnels = tunnelsOfSpaces.of(token.space!);
    const preview = await spaces.get(token.space!).read.previews.withId(id);
    if (preview?.machine !== token.name || preview.ended) return refuse(socket, PREVIEW_ENDED);
    await tunnels.claim(id, gatewayAt(socket, listensEverywhere));
    await accept(socket);
    if (!socket.destroyed) tunnels.hold(id, socket);
  }

  async function lendTunnel(id: string, secret: string, socket: Socket): Promise<void> {
    if (!isSameSecret(secret, tunnelsOfSpaces.of(FIRST_SPACE).peerToken)) return refuse(socket, 401);
    const space = await spaces.holding(id);
    const app = space ? await tunnelsOfSpaces.of(space.key).connectHere(id) : 'offline';
    if (typeof app === 'string') return refuse(socket, app === 'silent' ? APP_SILENT : 503);
    await accept(socket);
    splice(socket, app);
  }

  return ({ url = '', headers }: IncomingMessage, socket: Socket): void => {
    socket.on('error', (error) => log.debug({ problem: error.message }, "Lost a preview's tunnel"));
    const [, id, wanted] = /^\/previews\/(\w+)\/(tunnel|connection)$/.exec(url) ?? [];
    if (!id) return refuse(socket, 404);
    (wanted === 'tunnel' ? takeTunnel : lendTunnel)(id, bearerOf(headers), socket).catch((error: unknown) => {
      log.warn({ preview: id, problem: messageOf(error) }, "Could not take a preview's tunnel");
      refuse(socket, 503);
    });
  };
}
