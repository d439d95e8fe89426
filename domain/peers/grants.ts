/** What the settings open to a peer's Router and Workers. To anyone who is no peer, these give all that there is. */
import { isAble, type Machine, serves } from '../machines/machines.js';
import type { Settings } from '../settings/settings.js';
import { isPeerId, peerWithId } from './peers.js';

/** The only workspaces and repositories that this author's work may use, or undefined if it may use any. */
export function workspacesOpenTo(settings: Settings, author: string | null): string[] | undefined {
  if (!isPeerId(author)) return undefined;
  const peer = peerWithId(settings, author);
  return peer?.work ? peer.workspaces : [];
}

/** Names on the forge know no case. */
export const isAmong = (only: string[] | undefined, name: string | null): boolean =>
  only?.some((each) => each.toLowerCase() === name?.toLowerCase()) ?? true;

/** An older daemon would take a peer for a member, and lend it the machine's secrets. */
const knowsPeers = (machine: Machine) => machine.state === 'on demand' || isAble(machine, 'peers');

/** The machines as this author may know them: for a peer, those that serve it, with the workspaces that it may use. */
export function machinesOpenTo(settings: Settings, author: string | null, offers: Machine[]): Machine[] {
  if (!isPeerId(author)) return offers;
  if (!peerWithId(settings, author)?.work) return [];
  const only = workspacesOpenTo(settings, author);
  const hasRepos = settings.repos.some(({ name }) => isAmong(only, name));
  return offers
    .filter((machine) => serves(machine, { person: author, origin: 'requested' }) && knowsPeers(machine))
    .map((machine) => ({ ...machine, workspaces: machine.workspaces.filter(({ name }) => isAmong(only, name)) }))
    .filter(({ workspaces }) => !only || hasRepos || workspaces.length > 0);
}

export function isMcpOpenTo(settings: Settings, author: string, server: string): boolean {
  return !isPeerId(author) || isAmong(peerWithId(settings, author)?.mcp ?? [], server);
}

/** The team's prompts are the team's words. Only what it has written for the peers' channel reaches a peer's models. */
export const promptsOpenTo = (settings: Settings, author: string | null): Settings =>
  isPeerId(author) ? { ...settings, prompts: { channels: { a2a: settings.prompts.channels.a2a } } } : settings;
