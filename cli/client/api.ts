import pRetry from 'p-retry';
import type { z } from 'zod';
import { ACCESS_API } from '../../domain/api/access.js';
import { type machine, MACHINES } from '../../domain/api/machines.js';
import { MEMORY } from '../../domain/api/memory.js';
import { type message, MESSAGES } from '../../domain/api/messages.js';
import {
  type AnswerOf,
  type Operation,
  PARAMETER,
  type ParamsOf,
  pathOf,
  problem,
} from '../../domain/api/operation.js';
import { SPACE_HEADER } from '../../domain/api/spaces.js';
import { SYSTEM } from '../../domain/api/system.js';
import { TICKETS } from '../../domain/api/tickets.js';
import { TRIGGERS } from '../../domain/api/triggers.js';
import { WATCHDOG_API } from '../../domain/api/watchdog.js';
import type { Decision } from '../../domain/calls/approvals.js';
import { proxyErrorIn, Refusal } from '../../domain/errors.js';
import { LOCAL_MACHINE } from '../../domain/machines/machines.js';
import { apiUrl } from '../../runtime/addresses.js';
import { type Environment, inHome } from '../../runtime/environment.js';
import { knownToken, readCredential } from '../../runtime/tokens.js';

const TIMEOUT_MS = 15_000;
/** A large file on a slow line takes minutes. */
const TRANSFER_TIMEOUT_MS = 300_000;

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

export type ListedMachine = z.infer<typeof machine>;
export type SaidMessage = z.infer<typeof message>;

/** Its id is always set, so that sending again after a doubt cannot make a second Trigger. */
export type Outgoing = z.input<typeof MESSAGES.sendMessage.body> & { id: string };

export function notAnswering(url: string, cause?: unknown): string {
  const ofProxy = proxyErrorIn(cause);
  return ofProxy
    ? `Cannot reach Super-agent at ${url}: ${ofProxy.message}.`
    : `Super-agent is not answering at ${url}; start it, or check SUPER_AGENT_PORT and SUPER_AGENT_URL.`;
}

function noToken(env: Environment): Refusal {
  const { name = LOCAL_MACHINE } = readCredential(env) ?? {};
  return new Refusal(
    name === LOCAL_MACHINE
      ? `There is no token in ${env.SUPER_AGENT_HOME}; start Super-agent first, or set SUPER_AGENT_HOME or SUPER_AGENT_TOKEN.`
      : `This is the machine "${name}", whose own audit log is ${inHome(env, 'audit.log')}. Run this command on the server, or set SUPER_AGENT_URL and SUPER_AGENT_TOKEN.`,
  );
}

function addressOf(operation: Operation, params: object = {}, query: object = {}): string {
  const path = pathOf(operation).replace(PARAMETER, (_match, name: string) =>
    encodeURIComponent(String((params as Record<string, unknown>)[name])),
  );
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return `${path}?${new URLSearchParams(given).toString()}`;
}

const REFUSALS: Record<number, typeof Refusal> = { 403: Forbidden, 409: Conflict, 503: Unreachable };

/** Without a space, the server picks one for each request. */
export function createClient(env: Environment, space?: string) {
  const url = apiUrl(env);
  const headersWith = (bearer?: string) => ({
    authorization: `Bearer ${bearer}`,
    ...(space !== undefined && { [SPACE_HEADER]: encodeURIComponent(space) }),
  });

  /** Makes a request, and has `read` take the answer's body unless the server has refused. */
  async function exchange<Op extends Operation>(
    operation: Op,
    { params, query, body }: Arguments<Op>,
    timeoutMs: number,
    read: (response: Response) => Promise<unknown>,
  ): Promise<unknown> {
    const bearer = knownToken(env);
    if (!bearer) throw noToken(env);
    const { status, answer } = await fetch(url + addressOf(operation, params, query), {
      method: operation.method,
      headers: headersWith(bearer),
      body: Buffer.isBuffer(body) ? new Uint8Array(body) : JSON.stringify(body),
      signal: AbortSignal.timeout(timeoutMs),
    })
      .then(async (response) => ({
        status: response.status,
        answer: response.status === 204 ? undefined : await (response.ok ? read(response) : response.json()),
      }))
      .catch((cause: unknown) => {
        throw new Unreachable(notAnswering(url, cause), { cause });
      });
    if (status >= 300)
      throw new (REFUSALS[status] ?? Refusal)(problem.safeParse(answer).data?.detail ?? notAnswering(url));
    return answer;
  }

  async function call<Op extends Operation>(operation: Op, given: Arguments<Op> = {}): Promise<AnswerOf<Op>> {
    const timeoutMs = Buffer.isBuffer(given.body) ? TRANSFER_TIMEOUT_MS : TIMEOUT_MS;
    const answer = await exchange(operation, given, timeoutMs, (response) => response.json());
    const read = operation.answer.safeParse(answer);
    if (read.success) return read.data as AnswerOf<Op>;
    const where = read.error.issues[0]?.path.join('.');
    throw new Refusal(
      `The answer of ${url} cannot be read, at "${where}"; use the same version of super-agent as the server.`,
    );
  }

  const removals = {
    memories: (id: string) => call(MEMORY.forgetMemory, { params: { id } }),
    routines: (id: string) => call(MEMORY.cancelRoutine, { params: { id } }),
    machines: (name: string) => call(MACHINES.revokeMachine, { params: { name } }),
    tokens: (id: string) => call(ACCESS_API.revokeToken, { params: { id } }),
  };

  return {
    call,
    bytes: async <Op extends Operation>(operation: Op, params: ParamsOf<Op>) =>
      Buffer.from(
        (await exchange(operation, { params }, TRANSFER_TIMEOUT_MS, (response) =>
          response.arrayBuffer(),
        )) as ArrayBuffer,
      ),
    /** For an answer that is read as it comes. The caller checks its status, and sets its time limit. */
    stream: (operation: Operation, signal: AbortSignal) =>
      fetch(url + addressOf(operation), { headers: headersWith(knownToken(env)), signal }),
    send: (body: Outgoing) => call(MESSAGES.sendMessage, { body }),
    thread: (id: string) => call(MESSAGES.getThread, { params: { id } }),
    threadMessages: (id: string, after: string) =>
      call(MESSAGES.listThreadMessages, { params: { id }, query: { after } }),
    chatMessages: (query: { after?: string; last?: string }) => call(MESSAGES.listChatMessages, { query }),
    tickets: (query: { status?: string; after?: string } = {}) => call(TICKETS.listTickets, { query }),
    upload: (body: Buffer) => call(MESSAGES.addImage, { body }),
    search: (q: string, limit: string) => call(MEMORY.search, { query: { q, limit } }),
    trigger: (id: string) => call(TRIGGERS.getTrigger, { params: { id } }),
    triggers: (query: { kind?: string; policy?: string; limit: string }) => call(TRIGGERS.listTriggers, { query }),
    memories: (after?: string) => call(MEMORY.listMemories, { query: { after } }),
    routines: (after?: string) => call(MEMORY.listRoutines, { query: { after } }),
    sources: () => call(SYSTEM.listSources),
    machines: () => call(MACHINES.listMachines),
    addMachine: (body: { name: string; owner?: string; shared?: boolean }) => call(MACHINES.addMachine, { body }),
    approvals: () => call(MACHINES.listApprovals),
    approval: (id: string) => call(MACHINES.getApproval, { params: { id } }),
    decide: (id: string, verdict: Decision) => call(MACHINES.decideApproval, { params: { id }, body: { verdict } }),
    signInLink: (name?: string) => call(ACCESS_API.addSignInLink, { body: { name } }),
    tokens: () => call(ACCESS_API.listTokens),
    addToken: (body: { name: string; bridge?: boolean; peer?: boolean }) => call(ACCESS_API.addToken, { body }),
    audit: (limit: string) => call(ACCESS_API.listAudit, { query: { limit } }),
    incidents: (query: { state?: string; limit?: string }) => call(WATCHDOG_API.listIncidents, { query }),
    watchdog: () => call(WATCHDOG_API.getWatchdog),
    askWatchdog: (body: { text: string; id: string }) => call(WATCHDOG_API.askWatchdog, { body }),
    remove: (list: keyof typeof removals, id: string): Promise<unknown> => removals[list](id),
  };
}

export type Client = ReturnType<typeof createClient>;

export async function everyPage<T>(
  page: (after?: string) => Promise<{ items: T[]; next: string | null }>,
): Promise<T[]> {
  const all: T[] = [];
  for (let after: string | null | undefined; after !== null;) {
    const { items, next } = await page(after);
    all.push(...items);
    after = next;
  }
  return all;
}

export const POLL_MS = 250;

/** Sits out a restart of the server. */
export function patiently<T>(request: () => Promise<T>, retries = 60): Promise<T> {
  return pRetry(request, {
    retries,
    minTimeout: POLL_MS,
    maxTimeout: 1000,
    shouldRetry: (error) => error instanceof Unreachable,
  });
}
