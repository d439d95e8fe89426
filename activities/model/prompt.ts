/** What is asked of a model, whichever API carries it. */
import { type Dialect, dialectOf } from '../../domain/models/providers.js';
import type { Profile } from '../../domain/settings/settings.js';
import { type Card, type Entry, renderCards } from '../../domain/models/transcript.js';
import type { Endpoint } from '../../runtime/endpoints.js';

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

/** Stands in for an assistant's text, since some providers refuse a message that is altogether empty. */
export const NO_TEXT = '(no text)';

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

/** Where a call goes, and the dialect that it must use there. */
export interface Target {
  endpoint: Endpoint;
  model: string;
  dialect: Dialect;
}

/** Settings can name an API, and the Messages API may have an address and a key of its own. */
export function targetOf(given: Endpoint, profile?: Profile): Target {
  const model = given.model ?? '';
  const dialectAt = ({ baseUrl, api }: Endpoint) =>
    dialectOf(baseUrl, model, { provider: profile?.provider, api: profile?.api ?? api });
  // An address that only looks like the Messages API, such as a reseller's, must not be sent Anthropic's key.
  const isChosen = Boolean(profile?.api ?? profile?.provider) && dialectAt(given).api === 'messages';
  const endpoint = (isChosen && given.viaMessages) || given;
  return { endpoint, model, dialect: dialectAt(endpoint) };
}
