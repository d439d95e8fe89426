/** All that differs between the providers of models, in one table. */
import { z } from 'zod';

export const APIS = ['chat', 'responses', 'messages'] as const;
export type Api = (typeof APIS)[number];

/** Fields that improve a request, but can be left out. */
export const OPTIONAL_FIELDS = ['strict', 'stream_options', 'prompt_cache_key', 'cache_control'] as const;
export type OptionalField = (typeof OPTIONAL_FIELDS)[number];

/** How one model at one address must be spoken to. */
export interface Dialect {
  api: Api;
  /** Which optional fields Chat Completions gets. The other APIs get all of theirs, unless one is false here. */
  sends: Partial<Record<OptionalField, boolean>>;
  /** The name of the output limit in Chat Completions. */
  outputField: 'max_tokens' | 'max_completion_tokens';
  /** The output limit where settings give none. Without one, the provider's default holds. */
  maxOutput?: number;
  /** The only reasoning effort with which Chat Completions takes tools. */
  chatEffort?: string;
  /** The tool call ids that the provider accepts. A transcript may hold ids that another provider made. */
  callIds?: RegExp;
  /** Tools' schemas must keep to the part of OpenAPI 3.0 that Google reads. */
  openApiSchemas?: boolean;
  /** Every step's tool calls must carry a thought signature. */
  signsCalls?: boolean;
  /** Every assistant message must have a `reasoning_content`. */
  needsReasoningContent?: boolean;
  /** The model's reasoning is signed together with all that came before it, and is refused once any of that changes. */
  bindsReasoning?: boolean;
  /** A user message may not follow a tool's result directly. */
  needsTurnAfterResults?: boolean;
}

export const provider = z.object({
  name: z.string(),
  baseUrl: z.string().describe('For a local server, only a suggestion.'),
  keysAt: z.string().optional().describe('Where a key is to be had. A local server may need none.'),
  model: z.string().optional().describe('A suggestion.'),
  hint: z.string().optional().describe('What to know before choosing it.'),
});

interface Row {
  /** Matches the host and path of the provider's addresses. */
  address?: RegExp;
  /** Matches the names of the provider's models, wherever they are served. */
  models?: RegExp;
  /** What applies only at the provider's addresses. */
  atAddress?: Partial<Dialect>;
  /** What applies at the provider's addresses, and also to its models behind any gateway. */
  everywhere?: Partial<Dialect>;
  /** What the first run shows. */
  offer?: z.infer<typeof provider>;
}

export const OPENAI_URL = 'https://api.openai.com/v1';
export const ANTHROPIC_URL = 'https://api.anthropic.com';
const LOCAL_URL = 'http://127.0.0.1:11434/v1';

/** This output limit leaves room for thinking and a long file. */
export const USUAL_MAX_OUTPUT = 32_000;
/** The prompts and tools alone take a few thousand tokens. */
export const SMALLEST_USEFUL_WINDOW = 16_000;

/** Gateways that pass Chat Completions on as Responses take a missing `strict` as true, and models then fill in every field. */
const USUAL: Dialect = { api: 'chat', sends: { strict: true, stream_options: true }, outputField: 'max_tokens' };

const OPENAI: Partial<Dialect> = {
  outputField: 'max_completion_tokens',
  callIds: /^.{1,40}$/,
  sends: { prompt_cache_key: true },
};

/** The first run numbers its offers in this order, and scripts answer by number, so new ones go last. */
const TABLE = {
  deepseek: {
    address: /^api\.deepseek\.com\//,
    models: /^deepseek-(flash|v\d|chat|reasoner)/,
    // DeepSeek's default limit is too small once thinking counts against it.
    everywhere: { maxOutput: 32_768, needsReasoningContent: true },
    offer: {
      name: 'DeepSeek',
      baseUrl: 'https://api.deepseek.com',
      keysAt: 'https://platform.deepseek.com/api_keys',
      model: 'deepseek-flash',
    },
  },
  openai: {
    address: /^(\w+\.)?api\.openai\.com\//,
    models: /^(gpt-\d|o\d)/,
    atAddress: OPENAI,
    offer: { name: 'OpenAI', baseUrl: OPENAI_URL, keysAt: 'https://platform.openai.com/api-keys', model: 'gpt-5.5' },
  },
  openrouter: {
    address: /^(\w+\.)?openrouter\.ai\//,
    // Without a limit, OpenRouter wants credit for the longest answer that the model could give.
    atAddress: { api: 'chat', outputField: 'max_tokens', maxOutput: USUAL_MAX_OUTPUT },
    offer: {
      name: 'OpenRouter',
      baseUrl: 'https://openrouter.ai/api/v1',
      keysAt: 'https://openrouter.ai/settings/keys',
      model: 'openai/gpt-5.5',
    },
  },
  compatible: {
    offer: {
      name: 'A local server',
      baseUrl: LOCAL_URL,
      hint: "vLLM, llama.cpp, LM Studio, or anything else that speaks OpenAI's API. Give the model a context of 32,000 tokens or more.",
    },
  },
  anthropic: {
    address: /^api\.anthropic\.com\//,
    models: /(^|[/.])claude-/,
    atAddress: { api: 'messages' },
    everywhere: { bindsReasoning: true, callIds: /^[\w-]+$/, sends: { strict: false } },
    offer: {
      name: 'Anthropic',
      baseUrl: ANTHROPIC_URL,
      keysAt: 'https://platform.claude.com/settings/keys',
      model: 'claude-sonnet-5-5',
    },
  },
  gemini: {
    address: /^(generativelanguage|([\w-]+-)?aiplatform)\.googleapis\.com\//,
    models: /(^|\/)gemini-/,
    everywhere: { openApiSchemas: true, signsCalls: true, sends: { strict: false } },
    offer: {
      name: 'Gemini',
      baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
      keysAt: 'https://aistudio.google.com/apikey',
      model: 'gemini-3.8-flash',
    },
  },
  ollama: {
    address: /:11434\//,
    atAddress: { api: 'chat', outputField: 'max_tokens' },
    offer: {
      name: 'Ollama',
      baseUrl: LOCAL_URL,
      hint: 'Start it with OLLAMA_CONTEXT_LENGTH=32768 or more, and pull a model that can call tools.',
    },
  },
  azure: {
    address:
      /\.((openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)|azure-api\.net|api\.cognitive\.microsoft\.com)\//,
    atAddress: OPENAI,
  },
  mistral: {
    address: /^(api|codestral)\.mistral\.ai\//,
    models: /^(mistral|ministral|magistral|codestral|devstral)-/,
    everywhere: { callIds: /^[a-z\d]{9}$/i, needsTurnAfterResults: true },
  },
} satisfies Record<string, Row>;

/** What applies to only some of a provider's models. The rules for the provider's address override these. */
const GENERATIONS: [models: RegExp, dialect: Partial<Dialect>][] = [
  // Reasoning models refuse `max_tokens`.
  [/^(gpt-[5-9](?!\d)|o\d)/, { outputField: 'max_completion_tokens' }],
  // From gpt-5.4 on, Chat Completions takes tools only without reasoning.
  [/^gpt-(5\.([4-9]|\d\d)|[6-9](?!\d))/, { api: 'responses' }],
  [/^gpt-5\.6/, { chatEffort: 'none' }],
  // Claude caches only when it is asked to. Gateways that use this prefix, such as OpenRouter, pass the request on.
  [/^anthropic\//, { sends: { cache_control: true } }],
];

export type ProviderName = keyof typeof TABLE;
export const PROVIDER_NAMES = Object.keys(TABLE) as ProviderName[];
const ROWS = Object.entries(TABLE) as [ProviderName, Row][];

export const PROVIDERS = ROWS.flatMap(([, { offer }]) => offer ?? []);

export function providerAt(baseUrl: string): ProviderName | undefined {
  const { host, pathname } = new URL(baseUrl);
  const place = host + pathname.replace(/\/*$/, '/');
  // Many providers also serve the Messages API, under a path of this name.
  if (/\/anthropic(\/v1)?\/$/.test(place)) return 'anthropic';
  return ROWS.find(([, { address }]) => address?.test(place))?.[0];
}

export const makerOf = (model: string): ProviderName | undefined =>
  ROWS.find(([, { models }]) => models?.test(model))?.[0];

/** `chosen` is what settings say, for a gateway or a deployment whose address and name show nothing. */
export function dialectOf(
  baseUrl: string,
  model: string,
  chosen: { provider?: ProviderName; api?: Api } = {},
): Dialect {
  const rowOf = (name?: ProviderName): Row => (name ? TABLE[name] : {});
  const [maker, server] = [rowOf(makerOf(model)), rowOf(chosen.provider ?? providerAt(baseUrl))];
  const generations = GENERATIONS.filter(([models]) => models.test(model)).map(([, dialect]) => dialect);
  return [
    maker.everywhere,
    ...generations,
    server.everywhere,
    server.atAddress,
    chosen.api && { api: chosen.api },
  ].reduce(amended, USUAL);
}

export function amended(dialect: Dialect, change: Partial<Dialect> = {}): Dialect {
  return { ...dialect, ...change, sends: { ...dialect.sends, ...change.sends } };
}
