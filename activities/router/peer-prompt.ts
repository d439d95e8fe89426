import { promptsOpenTo } from '../../domain/peers/grants.js';
import { A2A, isPeerId } from '../../domain/peers/peers.js';
import type { Settings } from '../../domain/settings/settings.js';
import { etiquetteOf, peerSection, systemPrompt } from '../conversation/prompts.js';

const UNNEEDED = ['Candidates', 'Reports', 'Memories', 'Passing', "A person's chat"];

/** A peer's Router has a prompt without the team's policies and additions. Any other Router keeps its own. */
export function forPeer(settings: Settings, chat: string | null): { system: string } | undefined {
  if (!isPeerId(chat)) return undefined;
  const sections = { ...peerSection, Channels: `- ${A2A}: ${etiquetteOf(A2A, settings)}` };
  return {
    system: systemPrompt('router', promptsOpenTo(settings, chat), sections, UNNEEDED),
  };
}
