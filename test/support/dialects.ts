/**
 * How each provider's Chat Completions differs, from its documentation and from public bug reports: what it refuses,
 * and how it streams. Nothing here is taken from the product's own table, which it is meant to check.
 */
import type { WireMessage, WireRequest } from './conversation-rules.js';
import { chatChunks, type Item, type WireCall } from './wire.js';

export interface Dialect {
  /** What the provider answers with 400, or would silently get wrong. */
  findViolation?(request: WireRequest): string | undefined;
  reply(texts: string[], calls: WireCall[], request: WireRequest): object[];
  wrapError?(error: object): object;
  models?: object[];
  /** Its answers under /api. */
  native?(path: string): object;
}

/** Every dialect's model reasons so, and no person may ever hear it. */
export const REASONING = 'Privately: let me think.';

export const PLAIN: Dialect = { reply: chatChunks };

const delta = (piece: object, finish?: string) => ({ choices: [{ index: 0, delta: piece, finish_reason: finish }] });
const assistants = ({ messages = [] }: WireRequest) => messages.filter(({ role }) => role === 'assistant');
const callIds = (request: WireRequest) =>
  assistants(request).flatMap(({ tool_calls: calls = [] }) => calls.map(({ id }) => id));
const wholeCall = ({ id, ...call }: WireCall) => ({ id, type: 'function', function: call });
const unknownField = (given: object, known: string) =>
  Object.keys(given).find((key) => !known.split(' ').includes(key));
const firstOf = (checks: Record<string, unknown>) => Object.keys(checks).find((message) => checks[message]);

const CHAT_FIELDS = 'model messages tools stream stream_options max_tokens reasoning_effort temperature';
const MESSAGE_FIELDS = 'role content tool_calls tool_call_id';

/** Its reasoning models, on both of its APIs, as a gateway or Azure passes them on. */
export const OPENAI: Dialect = {
  reply: chatChunks,
  findViolation(request) {
    const tools = (request.tools ?? []) as Item[];
    const known = request.input
      ? 'model instructions input tools stream store include prompt_cache_key max_output_tokens reasoning'
      : `${CHAT_FIELDS.replace('max_tokens', 'max_completion_tokens')} prompt_cache_key`;
    return firstOf({
      [`Unknown parameter: '${unknownField(request, known)}'.`]: unknownField(request, known),
      'A tool without strict: false has all its fields filled in.': tools.some(
        (tool) => ((tool.function as Item | undefined) ?? tool).strict !== false,
      ),
      "Invalid 'tool_calls.id': string too long.": callIds(request).some((id) => id.length > 40),
      'Item not found. Items are not persisted when `store` is set to false.': (
        request.input as Item[] | undefined
      )?.some(({ id }) => id),
    });
  },
};

export const DEEPSEEK: Dialect = {
  reply: (texts, calls) => [
    delta({ content: null, reasoning_content: REASONING }),
    ...chatChunks(texts, calls).slice(0, -1),
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, prompt_cache_hit_tokens: 40 } },
  ],
  findViolation: (request) =>
    firstOf({
      'The `reasoning_content` in the thinking mode must be passed back to the API.': assistants(request).some(
        (message) => typeof message.reasoning_content !== 'string',
      ),
      'content must be a string': request.messages.some(({ content }) => content === null),
      'The default limit is spent on thinking.': !request.max_tokens,
    }),
};

const GOOGLE_KEYWORDS =
  'type format title description nullable enum maxItems minItems properties required minProperties maxProperties minLength maxLength pattern example anyOf propertyOrdering default items minimum maximum';

export function findGoogleViolation(schema: Item, at = 'parameters'): string | undefined {
  const {
    type,
    anyOf,
    items,
    properties = {},
    required = [],
    enum: values,
    format,
  } = schema as Item & {
    anyOf?: Item[];
    properties?: Record<string, Item>;
    required?: string[];
    enum?: unknown[];
  };
  const own = firstOf({
    [`Invalid JSON payload received. Unknown name "${unknownField(schema, GOOGLE_KEYWORDS)}"`]: unknownField(
      schema,
      GOOGLE_KEYWORDS,
    ),
    'when using any_of, it must be the only field set': anyOf && Object.keys(schema).length > 1,
    'type: missing or no single type':
      !anyOf && !['string', 'number', 'integer', 'boolean', 'array', 'object'].includes(type as string),
    'items: missing field': type === 'array' && !items,
    'enum: only allowed for STRING type, and not empty':
      values && (type !== 'string' || values.some((value) => !value || typeof value !== 'string')),
    "format: only 'enum' and 'date-time' are supported for STRING type":
      type === 'string' && format && format !== 'date-time',
    'required: property is not defined': required.some((name) => !(name in properties)),
    'properties: should be non-empty for OBJECT type': at === 'parameters' && Object.keys(properties).length === 0,
  });
  if (own) return `${own} at '${at}'`;
  const inner = [
    ...Object.entries(properties),
    ...(anyOf ?? []).entries(),
    ...(items ? [['items', items as Item] as const] : []),
  ];
  return inner.map(([name, each]) => findGoogleViolation(each, `${at}.${name}`)).find(Boolean);
}

const signatureOf = ({ tool_calls: calls }: WireMessage) =>
  (calls![0]!.extra_content as { google?: Item } | undefined)?.google?.thought_signature;

/** Calls come whole, with no index, only the first is signed, and the reason is "stop". */
export const GEMINI: Dialect = {
  wrapError: (error) => [{ error }],
  reply: (texts, calls) => [
    delta({ content: `<thought>${REASONING}`, extra_content: { google: { thought: true } } }),
    delta({ content: `</thought>${texts.join('')}` }),
    ...calls.map((call, index) =>
      delta({
        tool_calls: [
          {
            ...wholeCall(call),
            ...(index === 0 && { extra_content: { google: { thought_signature: `signed ${call.name}` } } }),
          },
        ],
      }),
    ),
    { ...delta({}, 'stop'), usage: { prompt_tokens: 100, completion_tokens: 4, total_tokens: 110 } },
  ],
  findViolation(request) {
    const functions = (request.tools ?? []).map((tool) => tool.function);
    const unknown = [
      unknownField(request, CHAT_FIELDS),
      ...functions.map((each) => unknownField(each, 'name description parameters')),
    ].find(Boolean);
    return (
      firstOf({
        [`Invalid JSON payload received. Unknown name "${unknown}": Cannot find field.`]: unknown,
        'Function call is missing a thought_signature in functionCall parts.': assistants(request).some(
          (message) =>
            message.tool_calls &&
            ![`signed ${message.tool_calls[0]!.function.name}`, 'skip_thought_signature_validator'].includes(
              signatureOf(message) as string,
            ),
        ),
      }) ?? functions.map(({ parameters }) => parameters && findGoogleViolation(parameters as Item)).find(Boolean)
    );
  },
};

const thought = (text: string, more: object = {}) => ({ type: 'reasoning.text', index: 0, text, ...more });

/** The account can afford 40,000 tokens of output, and every call is billed a quarter of a cent. */
export const OPENROUTER: Dialect = {
  reply: (texts, calls) => [
    delta({ reasoning: REASONING, reasoning_details: [thought(REASONING.slice(0, 9))] }),
    delta({ reasoning_details: [thought(REASONING.slice(9), { signature: 'routed' })] }),
    ...chatChunks(texts, calls).slice(0, -1),
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, cost: 0.0025 } },
  ],
  findViolation: (request) =>
    firstOf({
      'This request requires more credits, or fewer max_tokens.': !((request.max_tokens as number) <= 40_000),
      'reasoning_details were changed': assistants(request).some(
        ({ reasoning_details: details }) =>
          details && JSON.stringify(details) !== JSON.stringify([thought(REASONING, { signature: 'routed' })]),
      ),
    }),
};

/** Content comes as a list of parts, with the thinking among them. */
export const MISTRAL: Dialect = {
  wrapError: (error) => ({ object: 'error', ...error }),
  reply: (texts, calls) => [
    delta({ content: [{ type: 'thinking', thinking: [{ type: 'text', text: REASONING }] }] }),
    delta({ content: texts.map((text) => ({ type: 'text', text })) }),
    {
      ...delta(
        { tool_calls: calls.map((call, index) => ({ index, ...wholeCall(call) })) },
        calls.length > 0 ? 'tool_calls' : 'stop',
      ),
      usage: { prompt_tokens: 100, completion_tokens: 10 },
    },
  ],
  findViolation: (request) =>
    firstOf({
      'Extra inputs are not permitted':
        unknownField(request, CHAT_FIELDS) ?? request.messages.some((message) => unknownField(message, MESSAGE_FIELDS)),
      'Tool call id must be a-z, A-Z, 0-9, with a length of 9.': callIds(request).some(
        (id) => !/^[a-z\d]{9}$/i.test(id),
      ),
      "Unexpected role 'user' after role 'tool'": request.messages.some(
        ({ role }, index) => role === 'user' && request.messages[index - 1]?.role === 'tool',
      ),
    }),
};

/** As Ollama 0.24 was seen to behave: only a loaded model has a context size, and what exceeds it is cut in silence. */
export function ollama(model: string, contextLength: number): Dialect {
  let loaded = false;
  return {
    models: [{ id: `${model}:latest`, object: 'model', owned_by: 'library' }],
    native(path) {
      loaded ||= path === '/api/generate';
      return { models: loaded ? [{ name: `${model}:latest`, context_length: contextLength }] : [] };
    },
    reply: (texts, calls) => chatChunks([`<think>\n${REASONING}\n</th`, 'ink>\n\n', ...texts], calls),
    findViolation: (request) =>
      firstOf({
        'The prompt was cut.': JSON.stringify([request.messages, request.tools]).length / 4 > contextLength,
        'Only max_tokens is read.': request.max_completion_tokens,
      }),
  };
}
