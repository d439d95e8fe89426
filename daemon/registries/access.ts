/** Which of the owner's registries a Ticket may use, and which it may ask for. */
import { isForMember } from '../../domain/machines/machines.js';
import { confirmedOn } from './confirmed.js';
import { hostAndPortOf, hostOf, labelOf, type Registry } from './registry.js';
import type { TicketContext } from '../ticket-context.js';

/** As with secrets, only work that a member asked for may use the owner's registries. */
export function usableRegistries({ disk, policy, who }: TicketContext): Registry[] {
  return isForMember(who) ? policy.registries.filter(confirmedOn(disk).has) : [];
}

export function unconfirmedRegistries({ disk, policy, who }: TicketContext): Registry[] {
  return isForMember(who) ? policy.registries.filter((each) => !confirmedOn(disk).has(each)) : [];
}

/**
 * Whether only the machine's owner can approve. The policy's `approvers` may allow a command, but may not lend the
 * owner's login for good.
 */
export const approvesAsOwner = ({ policy }: TicketContext): boolean =>
  policy.approvals === 'machine' || (policy.approvals === 'server' && !policy.approvers);

export const isAt = (registry: Pick<Registry, 'url'>, host: string): boolean =>
  [hostOf(registry), hostAndPortOf(registry), new URL(registry.url).hostname].includes(host);

/**
 * The registries that the owner is asked to confirm along with a command. `needed` are the hosts that the command asks
 * for, and `open` those that it may reach already.
 */
export function registriesToConfirm(ticketContext: TicketContext, needed: string[], open: string[]): string[] {
  return unconfirmedRegistries(ticketContext)
    .filter((each) => approvesAsOwner(ticketContext) && needed.some((host) => isAt(each, host)))
    .filter((each) => each.hasLogin || !open.some((host) => isAt(each, host)))
    .map(labelOf);
}

/**
 * Describes the registries to the Worker, who would otherwise take a registry's 401 or 404 for a fault of the project.
 */
export function describeRegistries(ticketContext: TicketContext): string[] {
  const how = (host: string) =>
    approvesAsOwner(ticketContext)
      ? `on request (needs.hosts: ${host})`
      : `once the machine's owner has run "super-agent registry allow ${host}"`;
  return [
    ...usableRegistries(ticketContext).map(labelOf),
    ...unconfirmedRegistries(ticketContext).map((each) => `${labelOf(each)}, ${how(hostOf(each))}`),
  ];
}
