/** The machine's own checks of a preview. They are made when it is shown, and again for every connection. */
import type { Duplex } from 'node:stream';
import { Refusal } from '../../domain/errors.js';
import { isForMember } from '../../domain/machines/machines.js';
import type { CallContext } from '../call-context.js';
import { MARK_VARIABLE, markOf } from '../jobs/folder.js';
import { requirePersonAllowed, requireWorkspaceAllowed } from '../policy/checks.js';
import type { Policy } from '../policy/file.js';
import { localPortOf } from '../sandbox/loopback.js';
import { forwardedHosts } from '../sandbox/local-registries.js';
import { connectToPort, hasOwnNetwork } from '../workbench/connect.js';
import { findWorkdir } from '../workdir.js';
import { listenerOn } from './listeners.js';
import type { Shown } from './records.js';

export type PreviewContext = Pick<CallContext, 'disk' | 'owner' | 'policy'>;

/** The port is not the Ticket's to show, and waiting will not change that. */
export class NotItsPort extends Refusal {}

export function requirePreviewAllowed(context: PreviewContext, shown: Pick<Shown, 'ticket' | 'for'>): Policy {
  const policy = requirePersonAllowed(context, shown);
  if (!policy.previews) throw new Refusal("this machine's owner does not allow previews on it");
  if (!isForMember(shown.for)) throw new Refusal('only work that a member has asked for may show a preview');
  const workdir = findWorkdir(context.disk, shown.ticket);
  if (!workdir || workdir.cleaned) throw new Refusal("this Ticket's folder is gone from the machine");
  requireWorkspaceAllowed(policy, workdir);
  return policy;
}

/** Returns a function that opens a connection to the Ticket's own server on the port, or throws why it cannot. */
export function connectorTo(
  context: PreviewContext,
  shown: Pick<Shown, 'ticket' | 'for' | 'port'>,
): () => Promise<Duplex> {
  const { ticket, port } = shown;
  const whoListens = listenerOn(port, `${MARK_VARIABLE}=${markOf(context.disk, ticket)}`);

  /** In a Ticket's own network, only the ports that lead to the machine's registries are another's. */
  async function isAnothers(policy: Policy): Promise<boolean> {
    if (hasOwnNetwork(policy)) return forwardedHosts(policy.registries).some((host) => localPortOf(host) === port);
    const listener = await whoListens();
    if (listener === 'nobody') throw new Refusal(`nothing listens on port ${port}`);
    return listener === 'other';
  }

  return async () => {
    const policy = requirePreviewAllowed(context, shown);
    if (await isAnothers(policy))
      throw new NotItsPort(`port ${port} belongs to a program that this Ticket did not start. Use another port`);
    return connectToPort({ disk: context.disk, policy, ticket }, port);
  };
}
