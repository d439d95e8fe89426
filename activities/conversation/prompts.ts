import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Channel } from '../../channels/channel.js';
import type { ChannelName } from '../../domain/messages/channels.js';
import type { Policy, Settings } from '../../domain/settings/settings.js';
import { channelLabel } from '../../runtime/channel-names.js';
import { built } from '../../runtime/installation.js';

const read = (name: string) => readFileSync(built(`prompts/${name}.md`), 'utf8');
export const SHIPPED = {
  router: read('router'),
  worker: read('worker'),
  judge: read('judge'),
  guest: read('guest'),
  assistant: read('assistant'),
  watchdog: read('watchdog'),
  review: read('review'),
};

const ETIQUETTE = new Map(
  readdirSync(built('prompts/channels'))
    .map((file) => basename(file, '.md'))
    .map((name) => [name, read(`channels/${name}`)]),
);
export const peerSection = { 'A peer is asking': read('peer') };
export const subagentSection = { 'You are a subagent': read('subagent') };

const withoutSections = (prompt: string, headings: string[]): string =>
  prompt
    .split(/^(?=## )/m)
    .filter((section) => !headings.some((heading) => section.startsWith(`## ${heading}\n`)))
    .join('');

/**
 * The shipped prompt with the team's changes, then the sections that code supplies, which no change can remove.
 * `unneeded` names the shipped sections about things that this model will not meet.
 */
export function systemPrompt(
  role: keyof typeof SHIPPED,
  { name, prompts }: Settings,
  sections: Record<string, string> = {},
  unneeded: string[] = [],
): string {
  const { replace = withoutSections(SHIPPED[role], unneeded), add } = prompts[role] ?? {};
  const headed = Object.entries({ ...(add && { 'From the team': add }), ...sections }).map(
    ([heading, text]) => `## ${heading}\n\n${text.trim()}`,
  );
  return [replace.replaceAll('{{name}}', () => name).trim(), ...headed].join('\n\n');
}

/**
 * Lists policies without their modes, so that the model judges an observing policy exactly as it would an active one.
 */
export function listPolicies(policies: Policy[]): string {
  return policies.map(({ name, prompt }) => `- ${name}: ${prompt}`).join('\n') || 'There are none.';
}

/** How to write for a channel, with the team's changes. */
export function etiquetteOf(channel: string, { prompts }: Settings): string {
  const { replace = ETIQUETTE.get(channel) ?? '', add = '' } = prompts.channels[channel as ChannelName] ?? {};
  return `${replace.trim()} ${add}`.trim();
}

export function listEtiquette(channels: Channel[], settings: Settings): string {
  return channels
    .filter((channel) => channel.inUse?.(settings) ?? true)
    .map(({ name }) => `- ${channelLabel(name)}: ${etiquetteOf(name, settings)}`.trim())
    .join('\n');
}
