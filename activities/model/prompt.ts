/** What is asked of a model, whichever API carries it. */
import type { Profile } from '../../domain/settings.js';
import { type Card, type Entry, renderCards } from '../../domain/transcript.js';

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

export interface Prompt {
  /** Lets a provider keep one conversation on one cache. */
  conversation: string;
  system: string;
  tools: ToolDefinition[];
  entries: Entry[];
  /** The data URLs of the images that are to be shown, by id. */
  images?: Map<string, string>;
  profile?: Profile;
}

/** A user message's text, and the images that follow it. The model is told of those that it is not shown. */
export function userContent(cards: Card[], { images }: Prompt): { text: string; urls: string[] } {
  const ids = cards.flatMap((card) => card.images ?? []);
  const unseen = ids.filter((id) => !images?.has(id));
  const notice = {
    kind: 'notice',
    text: `You are not shown ${unseen.join(', ')}. Do not guess at what is in an image.`,
  };
  return {
    text: renderCards(unseen.length > 0 ? [...cards, notice] : cards),
    urls: ids.flatMap((id) => images?.get(id) ?? []),
  };
}

export function providerOf(baseUrl: string, model: string) {
  const { hostname } = new URL(baseUrl);
  return {
    openai: hostname === 'api.openai.com' || hostname.endsWith('.openai.azure.com'),
    deepseek: hostname === 'api.deepseek.com' || /^deepseek-(flash|v\d|chat|reasoner)/.test(model),
    gemini: hostname === 'generativelanguage.googleapis.com' || model.startsWith('gemini-'),
    claudeOnOpenRouter: hostname === 'openrouter.ai' && model.startsWith('anthropic/'),
  };
}

/** From gpt-5.4 on, Chat Completions takes tools only without reasoning. */
export function apiFor(baseUrl: string, model: string, profile?: Profile): 'chat' | 'responses' {
  const [, major = 0, minor = 0] = /^gpt-(\d)(?:\.(\d+))?(?!\d)/.exec(model) ?? [];
  const isNew = Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 4);
  return profile?.api ?? (isNew && providerOf(baseUrl, model).openai ? 'responses' : 'chat');
}
