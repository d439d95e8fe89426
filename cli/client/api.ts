import { z } from 'zod';
import { type AnswerOf, type Operation, PARAMETER, type ParamsOf } from '../../domain/api/operation.js';
import { action, type Verdict } from '../../domain/approvals.js';
import { Refusal } from '../../domain/errors.js';
import { LOCAL_MACHINE } from '../../domain/machines.js';
import { apiUrl, type Environment, inHome } from '../../runtime/environment.js';
import { readIfThere } from '../../runtime/files.js';
import { ownerTokenFile, readCredential } from '../../runtime/tokens.js';

const TIMEOUT_MS = 15_000;

/** The request may or may not have arrived, and is worth sending again. */
export class Unreachable extends Refusal {}
/** The token is good, but its holder may not do this. */
export class Forbidden extends Refusal {}

/** What was asked for cannot be had or done in the present state. */
export class Conflict extends Refusal {}

export interface Arguments<Op extends Operation> {
  params?: ParamsOf<Op>;
  query?: { [Name in keyof z.input<Op['query']>]?: string | number };
  body?: z.input<Op['body']> | Buffer;
}

const listOf = <T extends z.ZodType>(item: T) => z.object({ items: z.array(item), next: z.string().nullable() });
const message = z.object({ id: z.string(), thread: z.string(), from: z.string(), text: z.string() });
const ticket = z.looseObject({ id: z.string(), status: z.string(), goal: z.string(), branch: z.string().nullable() });
const withId = z.object({ id: z.string() });
const hit = z.looseObject({ id: z.string(), from: z.string(), text: z.string(), at: z.string() });
const trigger = z.looseObject({
  id: z.string(),
  author: z.string(),
  kind: z.string(),
  text: z.string(),
  outcome: z.string().nullable(),
});
const memory = z.looseObject({ id: z.string(), author: z.string(), text: z.string(), at: z.string() });
const routine = z.looseObject({
  id: z.string(),
  text: z.string(),
  cron: z.string().nullable(),
  timezone: z.string(),
  next: z.string(),
});
const machine = z.looseObject({
  name: z.string(),
  owner: z.string().nullable(),
  state: z.string(),
  labels: z.array(z.string()),
  workspaces: z.array(z.string()),
  sandbox: z.string().nullable(),
  problem: z.string().nullable(),
});
const approval = z.looseObject({ id: z.string(), machine: z.string(), state: z.string(), action });
const token = z.looseObject({ id: z.string(), kind: z.string(), name: z.string() });
const auditEntry = z.object({
  at: z.string(),
  actor: z.string(),
  event: z.string(),
  subject: z.string(),
  details: z.unknown(),
});
const incident = z.looseObject({
  id: z.string(),
  kind: z.string(),
  state: z.string(),
  text: z.string(),
  evidence: z.array(z.string()),
  repairs: z.array(z.looseObject({ text: z.string() })),
  openedAt: z.string(),
});
export type ListedMachine = z.infer<typeof machine>;
export type SaidMessage = z.infer<typeof message>;

export interface Outgoing {
  text: string;
  /** Always set, so that sending again after a doubt cannot make a second Trigger. */
  id: string;
  thread?: string;
  author?: string;
  addressed?: boolean;
  images?: string[];
}

function noToken(env: Environment): Refusal {
  const { name = LOCAL_MACHINE } = readCredential(env) ?? {};
  return new Refusal(
    name === LOCAL_MACHINE
      ? `There is no token in ${env.SUPER_AGENT_HOME}; start Super-agent first, or set SUPER_AGENT_HOME or SUPER_AGENT_TOKEN.`
      : `This is the machine "${name}", which keeps its own account in ${inHome(env, 'audit.log')}. Run that on the server, or set SUPER_AGENT_URL and SUPER_AGENT_TOKEN.`,
  );
}

export function createClient(env: Environment) {
  const url = apiUrl(env);

  async function request<T>(schema: z.ZodType<T>, method: string, path: string, body?: unknown): Promise<T> {
    const notRunning = `Super-agent is not answering at ${url}; start it, or check SUPER_AGENT_PORT and SUPER_AGENT_URL.`;
    const bearer = env.SUPER_AGENT_TOKEN ?? readIfThere(ownerTokenFile(env))?.trim();
    if (!bearer) throw noToken(env);
    const { status, answer } = await fetch(`${url}/v1${path}`, {
      method,
      headers: { authorization: `Bearer ${bearer}` },
      body: Buffer.isBuffer(body) ? new Uint8Array(body) : JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
      .then(async (response) => ({ status: response.status, answer: await response.json() }))
      .catch((cause: unknown) => {
        throw new Unreachable(notRunning, { cause });
      });
    if (status < 300) return schema.parse(answer);
    const detail = z.object({ detail: z.string() }).safeParse(answer).data?.detail ?? notRunning;
    if (status === 403) throw new Forbidden(detail);
    throw status === 503 ? new Unreachable(detail) : status === 409 ? new Conflict(detail) : new Refusal(detail);
  }

  const query = (values: Record<string, string | undefined>) =>
    `?${new URLSearchParams(Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined)).toString()}`;

  function call<Op extends Operation>(operation: Op, given: Arguments<Op> = {}): Promise<AnswerOf<Op>> {
    const params: Record<string, string> = given.params ?? {};
    const path = operation.path.replace(PARAMETER, (_match, name: string) => encodeURIComponent(params[name] ?? ''));
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries<string | number | undefined>(given.query ?? {}))
      if (value !== undefined) search.set(name, String(value));
    return request(
      operation.answer as z.ZodType<AnswerOf<Op>>,
      operation.method,
      `${path}?${search.toString()}`,
      given.body,
    );
  }

  return {
    call,
    request,
    send: (outgoing: Outgoing) =>
      request(z.object({ trigger: z.string(), thread: z.string() }), 'POST', '/messages', outgoing),
    thread: (id: string) =>
      request(
        z.object({
          busy: z.boolean(),
          tickets: z.array(z.object({ status: z.string(), review: z.string().optional() })),
        }),
        'GET',
        `/threads/${id}`,
      ),
    threadMessages: (id: string, after: string) =>
      request(listOf(message), 'GET', `/threads/${id}/messages${query({ after })}`),
    chatMessages: (options: { after?: string; last?: string }) =>
      request(listOf(message), 'GET', `/chat/messages${query(options)}`),
    tickets: (options: { status?: string; after?: string } = {}) =>
      request(listOf(ticket), 'GET', `/tickets${query(options)}`),
    stop: (id: string) => request(ticket, 'POST', `/tickets/${encodeURIComponent(id)}/stop`),
    upload: (image: Buffer) => request(withId, 'POST', '/images', image),
    search: (q: string, limit: string) => request(listOf(hit), 'GET', `/search${query({ q, limit })}`),
    trigger: (id: string) => request(trigger, 'GET', `/triggers/${id}`),
    triggers: (options: { kind?: string; policy?: string; limit: string }) =>
      request(listOf(trigger), 'GET', `/triggers${query(options)}`),
    memories: (after?: string) => request(listOf(memory), 'GET', `/memories${query({ after })}`),
    routines: (after?: string) => request(listOf(routine), 'GET', `/routines${query({ after })}`),
    sources: () => request(listOf(z.object({ name: z.string(), problem: z.string().nullable() })), 'GET', '/sources'),
    machines: () => request(listOf(machine), 'GET', '/machines'),
    addMachine: (body: { name: string; owner?: string; shared?: boolean }) =>
      request(
        z.object({ token: z.string(), owner: z.string().nullable(), expiresAt: z.string() }),
        'POST',
        '/machines',
        body,
      ),
    approvals: () => request(listOf(approval), 'GET', '/approvals'),
    approval: (id: string) => request(approval, 'GET', `/approvals/${encodeURIComponent(id)}`),
    decide: (id: string, verdict: Verdict) =>
      request(approval, 'POST', `/approvals/${encodeURIComponent(id)}`, { verdict }),
    signInLink: (name?: string) =>
      request(z.object({ name: z.string(), url: z.string(), expiresAt: z.string() }), 'POST', '/sign-in-links', {
        name,
      }),
    tokens: () => request(listOf(token), 'GET', '/tokens'),
    addToken: (body: { name: string; bridge?: boolean }) =>
      request(token.extend({ token: z.string() }), 'POST', '/tokens', body),
    audit: (limit: string) => request(listOf(auditEntry), 'GET', `/audit${query({ limit })}`),
    incidents: (options: { state?: string; limit?: string }) =>
      request(listOf(incident), 'GET', `/incidents${query(options)}`),
    watchdog: () =>
      request(z.object({ patrolledAt: z.string().nullable(), every: z.number().nullable() }), 'GET', '/watchdog'),
    askWatchdog: (question: { text: string; id: string }) =>
      request(z.object({ trigger: z.string(), thread: z.string() }), 'POST', '/watchdog/messages', question),
    remove: (list: 'memories' | 'routines' | 'machines' | 'tokens', id: string) =>
      request(z.unknown(), 'DELETE', `/${list}/${encodeURIComponent(id)}`),
  };
}

export type Client = ReturnType<typeof createClient>;
