/** Calls a model, whoever serves it. */
import { amended, type Dialect, SMALLEST_USEFUL_WINDOW } from '../../domain/models/providers.js';
import { count, wellFormed } from '../../domain/text.js';
import { estimateTokens, type ModelResponse } from '../../domain/models/transcript.js';
import type { Endpoint } from '../../runtime/endpoints.js';
import { log } from '../../runtime/log.js';
import type { Usage } from '../../store/models/usage.js';
import { amendmentFor, lacksChat, mayNeedChat, refusesReasoning } from './amendments.js';
import type { Answer } from './answer.js';
import { CALL_BY } from './apis.js';
import { withoutEchoes } from './echoes.js';
import { classify, ModelError, NO_MODEL, Overflow } from './errors.js';
import { factsOf } from './facts.js';
import { contextTooSmall } from './ollama.js';
import { type Prompt, type Target, targetOf } from './prompt.js';
import { replayable } from './replay.js';
import { toToolCall } from './tool-calls.js';
import { openTransport } from './transport.js';

export { checkEndpoint, listModels, problemAt, refusesKey } from './checks.js';

export interface CallOptions {
  idleTimeoutMs: number;
  signal: AbortSignal;
}

const MAX_AMENDMENTS = 4;

/**
 * The amendments that have worked, by address, model and profile. This is only a cache, which a new process refills.
 */
const learned = new Map<string, Partial<Dialect>[]>();

type Outcome = Answer & Pick<ModelResponse, 'binding' | 'refusedReasoning'>;

async function send(target: Target, prompt: Prompt, withReasoning: boolean, options: CallOptions): Promise<Outcome> {
  const { entries, binding } = replayable(target, prompt, withReasoning);
  const transport = openTransport(options.idleTimeoutMs, options.signal);
  try {
    const answer = await CALL_BY[target.dialect.api](target, { ...prompt, entries }, transport);
    // The SDKs end an aborted stream as if it were complete.
    transport.signal.throwIfAborted();
    return { ...answer, binding, ...(!withReasoning && { refusedReasoning: true }) };
  } catch (error) {
    options.signal.throwIfAborted();
    const cause: unknown = transport.signal.reason ?? error;
    const endpoint = { ...target.endpoint, api: target.dialect.api };
    const fault = classify(cause, endpoint, (said) => withoutEchoes(said, prompt));
    throw Object.assign(fault, { inFull: classify(cause, endpoint).message });
  } finally {
    transport.close();
  }
}

/** Sends the request again in another form for as long as the provider's refusal says how. */
async function sendAmending(
  target: Target,
  prompt: Prompt,
  options: CallOptions,
  known: Partial<Dialect>[],
): Promise<{ outcome: Outcome; lasting: Partial<Dialect>[] }> {
  const { model } = target;
  const lasting = [...known];
  let dialect = lasting.reduce(amended, target.dialect);
  let withReasoning = true;

  for (let amendments = 0; ; amendments++) {
    try {
      return { outcome: await send({ ...target, dialect }, prompt, withReasoning, options), lasting };
    } catch (error) {
      if (!(error instanceof ModelError) || !error.failure || amendments === MAX_AMENDMENTS) throw error;
      const amendment = amendmentFor(error.failure, dialect, prompt.profile);
      const hasSpoken = prompt.entries.some(({ role }) => role === 'assistant');
      if (amendment) dialect = amended(dialect, amendment.change);
      else if (withReasoning && hasSpoken && refusesReasoning(error.failure)) withReasoning = false;
      else throw error;
      if (amendment?.lasting) lasting.push(amendment.change);
      log.info(
        { model, change: amendment?.change ?? 'no earlier reasoning' },
        `Amending the request. ${error.message}`,
      );
    }
  }
}

/** Until a call has worked, a guessed API falls back to Chat Completions, which nearly every address serves. */
async function sendWithKnownAmendments(target: Target, prompt: Prompt, options: CallOptions): Promise<Outcome> {
  const key = JSON.stringify([target.endpoint.baseUrl, target.model, prompt.profile]);
  const known = learned.get(key);
  try {
    const { outcome, lasting } = await sendAmending(target, prompt, options, known ?? []);
    learned.set(key, lasting);
    return outcome;
  } catch (first) {
    if (known || !(first instanceof ModelError && mayNeedChat(first, target, prompt.profile))) throw first;
    log.info({ model: target.model }, `Trying Chat Completions. ${first.message}`);
    const { outcome, lasting } = await sendAmending(target, prompt, options, [{ api: 'chat' }]).catch(
      (second: unknown) => {
        throw second instanceof ModelError && second.failure && lacksChat(second.failure) ? first : second;
      },
    );
    // A server's own failure may pass, so the better API gets another chance at the next call.
    if (first.failure!.status < 500) learned.set(key, lasting);
    return outcome;
  }
}

/**
 * Refuses a prompt that the server would silently cut. Compaction helps only if the tools and the system prompt leave
 * room.
 */
function requireFit({ system, tools, entries }: Prompt, model: string, cutsAt = Infinity): void {
  const fixed = estimateTokens([system, tools]);
  if (cutsAt === Infinity || fixed + estimateTokens(entries) <= cutsAt) return;
  if (cutsAt < SMALLEST_USEFUL_WINDOW || fixed > cutsAt / 2) throw contextTooSmall(model, cutsAt);
  throw new Overflow(
    `The request was too long for the ${count(cutsAt, 'token')} that Ollama gives ${model}; raise OLLAMA_CONTEXT_LENGTH.`,
    cutsAt,
  );
}

/** One streamed call. Throws a ModelError, or the signal's reason if the caller aborted it. */
export async function callModel(
  endpoint: Endpoint,
  prompt: Prompt,
  options: CallOptions,
): Promise<{ response: ModelResponse; usage: Usage }> {
  const target = targetOf(endpoint, prompt.profile);
  const { model } = target;
  if (!model) throw new ModelError('setup', NO_MODEL);
  const facts = await factsOf(endpoint, prompt.profile, options.signal);
  requireFit(prompt, model, facts.cutsAt);

  const began = Date.now();
  const dialect = { ...target.dialect, maxOutput: facts.maxOutput };
  const { content, calls, usage, ...rest } = await sendWithKnownAmendments({ ...target, dialect }, prompt, options);
  const usedIds = new Set(
    prompt.entries.flatMap((entry) => (entry.role === 'assistant' ? entry.toolCalls.map(({ id }) => id) : [])),
  );
  // The timeline's query counts on the order of the first three fields.
  const response: ModelResponse = {
    role: 'assistant',
    model,
    content: wellFormed(content),
    toolCalls: calls.map((call) => toToolCall(call, usedIds)),
    ...rest,
  };
  const tokens = usage ?? {
    input: estimateTokens([prompt.system, prompt.tools, prompt.entries]),
    cached: 0,
    output: estimateTokens(response),
  };
  return {
    response,
    usage: { ...tokens, cost: facts.costOf(tokens), model, estimated: !usage, durationMs: Date.now() - began },
  };
}
