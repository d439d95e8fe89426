/** Serves previews on the API's port. A request whose host names a preview never reaches a route of the API. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../../domain/errors.js';
import { BROKEN_POLICY } from '../../domain/machines/machines.js';
import { endedPage, haltedPage, offlinePage, PAGES, silentPage } from '../../domain/previews/preview-texts.js';
import type { Preview } from '../../domain/previews/previews.js';
import { FIRST_SPACE } from '../../domain/spaces/keys.js';
import { apiUrl } from '../../runtime/addresses.js';
import type { Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import { type PerSpace, runPerSpace } from '../../runtime/per-space.js';
import { OWN_PATH, type PreviewAddresses } from '../../runtime/preview-addresses.js';
import type { Database, Spaces } from '../../store/database.js';
import { sessionCookie } from '../cookie.js';
import { MachineOffline, type Tunnels } from '../gateway/tunnels.js';
import { type AccessTables, checkAccess, isFromForeignPage, isNavigation } from './access.js';
import { redirect, showPage } from './pages.js';
import { createProxy } from './proxy.js';
import { previewSignIn } from './sign-in.js';
import { followVisits } from './visits.js';

function previewsOfSpace(
  db: Database<AccessTables | 'machines'>,
  env: Environment,
  addresses: PreviewAddresses,
  tunnels: Tunnels,
) {
  const signIn = previewSignIn(db, addresses);
  const passToApp = createProxy(tunnels);
  const visits = followVisits(db);
  const ownCookies = [signIn.cookieName, sessionCookie(env).name];

  /** A daemon closes its tunnels while its policy has a mistake, though it stays connected. */
  async function whyNoAnswer(preview: Preview, error: unknown) {
    const machine = await db.read.machines.find(preview.machine);
    if (machine?.state === 'online' && machine.problem === BROKEN_POLICY) return haltedPage(preview);
    return error instanceof MachineOffline ? offlinePage(preview) : silentPage(preview);
  }

  async function visit(preview: Preview, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.socket.destroyed) return;
    visits.add(preview.id, signIn.secretsOf(request), response);
    const translation = { origin: addresses.originOf(preview.id), port: preview.port, ownCookies };
    await passToApp(preview.id, response, translation).catch(async (error: unknown) => {
      log.debug({ preview: preview.id, problem: messageOf(error) }, "A preview's app gave no answer");
      showPage(response, 503, await whyNoAnswer(preview, error));
    });
  }

  async function answer(id: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', headers } = request;
    if (!url.startsWith('/')) return showPage(response, 404, PAGES.noSuchPage);
    if (url.startsWith(`${OWN_PATH}/`)) return signIn.answer(id, request, response);
    if (isFromForeignPage(request, addresses.originOf(id))) return showPage(response, 403, PAGES.foreignPage);
    // A service worker would read the codes that sign people in, and go on serving the app after their access has ended.
    if (headers['service-worker']) return showPage(response, 403, PAGES.serviceWorker);

    const access = await checkAccess(db.read, id, signIn.secretsOf(request));
    if (access === 'signedOut' && isNavigation(request))
      return redirect(response, `${apiUrl(env)}/previews/${id}?${new URLSearchParams({ to: url }).toString()}`);
    if (typeof access === 'string') return showPage(response, access === 'hidden' ? 404 : 401, PAGES[access]);
    if (access.ended) return showPage(response, 410, endedPage(access.ended));
    return visit(access, request, response);
  }

  return { answer, stop: () => visits.stop() };
}

export function servePreviews(
  spaces: Spaces,
  env: Environment,
  addresses: PreviewAddresses,
  tunnels: PerSpace<Tunnels>,
) {
  const ofSpaces = runPerSpace(spaces, (db) => previewsOfSpace(db, env, addresses, tunnels.of(db.space)));

  /** The first space answers for an id that none has, as it would for a preview that is hidden. */
  async function answer(id: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const holder = await spaces.holding(id, (await spaces.list()).slice(1));
    return ofSpaces.of(holder?.key ?? FIRST_SPACE).answer(id, request, response);
  }

  return {
    isFor: ({ headers }: IncomingMessage): boolean => addresses.idIn(headers.host) !== undefined,

    handle(request: IncomingMessage, response: ServerResponse): void {
      const id = addresses.idIn(request.headers.host)!;
      answer(id, request, response).catch((error: unknown) => {
        log.warn({ preview: id, problem: messageOf(error) }, 'A request for a preview failed');
        if (response.headersSent) response.destroy();
        else showPage(response, 503, PAGES.fault);
      });
    },

    stop: () => ofSpaces.stop(),
  };
}

export type Previews = ReturnType<typeof servePreviews>;
