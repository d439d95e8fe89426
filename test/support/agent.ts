/** A whole Super-agent, run as people run it and driven from outside. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import type * as Temporal from '@temporalio/client';
import { stringify } from 'yaml';
import type { Credential } from '../../domain/machines/gateway.js';
import { readRecord, writeRecord } from '../../runtime/files.js';
import { requireAsDeclared } from './declared.js';
import { copyEmptyDatabase, embeddedUrl } from './embedded.js';
import { scratch } from './files.js';
import { MODEL_KEY, ScriptedModel } from './model.js';
import { BIN, descendants, freePorts, NODE, Process, type Variables } from './processes.js';
import { hasSharedPostgres, hasSharedTemporal, type Lease, leaseDatabase, leaseNamespace } from './shared.js';
import { runSql } from './sql.js';
import { Task } from './task.js';
import type { Accepted, Said, TicketView, TriggerView } from './views.js';
import { until } from './wait.js';

export const TOKEN = 'owners-secret-token';
export const PEOPLE = [
  { name: 'Ada', role: 'owner' },
  { name: 'Bo', role: 'member' },
];

export type { Accepted, Said, TicketView, TriggerView };

export interface Options {
  /** The command of another build than this checkout's. */
  bin?: string;
  /** Runs its own database and Temporal, as `start` does by default. Tests of starts and crashes need that. */
  embedded?: boolean;
  workspaces?: string[];
  env?: Variables;
  settings?: object;
  /** The local machine's. Without one, the sandbox is off. */
  policy?: object;
}

export class Agent {
  readonly folder = scratch();
  readonly home = join(this.folder, 'home');
  readonly settingsFile = join(this.folder, 'settings.yaml');
  model!: ScriptedModel;
  port!: number;
  process!: Process;
  private connection?: Temporal.Connection;
  private lastChecked?: string;
  private readonly leases: Lease[] = [];

  constructor(readonly options: Options = {}) {}

  /** Everything but starting it. */
  async prepare(): Promise<this> {
    this.model = await ScriptedModel.start();
    this.port = await freePorts();
    mkdirSync(this.home);
    await this.prepareServers();
    writeFileSync(this.settingsFile, this.yaml());
    this.setPolicy();
    return this;
  }

  /** A server that the options name is used as it is. */
  private async prepareServers(): Promise<void> {
    const { embedded, env = {} } = this.options;
    if (!env.TEMPORAL_ADDRESS && !embedded && hasSharedTemporal) this.leases.push(await leaseNamespace());
    if (!env.DATABASE_URL && !embedded && hasSharedPostgres) this.leases.push(await leaseDatabase());
    if (!this.env.DATABASE_URL) await copyEmptyDatabase(this.home);
  }

  /** HOME is empty, so git has no identity and no settings. */
  get env(): Variables {
    return {
      PATH: process.env.PATH,
      HOME: this.folder,
      SUPER_AGENT_HOME: this.home,
      SUPER_AGENT_PORT: String(this.port),
      SUPER_AGENT_TOKEN: TOKEN,
      SUPER_AGENT_MODEL: 'scripted',
      OPENAI_BASE_URL: this.model.url,
      OPENAI_API_KEY: MODEL_KEY,
      TEMPORAL_CLI: process.env.TEST_TEMPORAL_CLI,
      ...Object.fromEntries(this.leases.flatMap(({ env }) => Object.entries(env))),
      ...this.options.env,
    };
  }

  get databaseUrl(): string {
    return this.env.DATABASE_URL ?? embeddedUrl(this.home);
  }

  get namespace(): string {
    return this.env.TEMPORAL_NAMESPACE ?? 'default';
  }

  spawn(args: string[], env: Variables = {}): Process {
    return new Process([...NODE, this.options.bin ?? BIN, ...args], {
      cwd: this.folder,
      env: { ...this.env, ...env },
    });
  }

  async cli(args: string[], { input = '', env = {} } = {}): Promise<{ code: number | null; output: string }> {
    const command = this.spawn(args, env);
    command.child.stdin?.end(input);
    return { code: await command.exited, output: command.output };
  }

  async start(env: Variables = {}): Promise<this> {
    const workspaces = (this.options.workspaces ?? []).flatMap((folder) => ['--workspace', folder]);
    const unwatched = 'watchdog' in (this.options.settings ?? {}) ? [] : ['--no-watchdog'];
    this.process = this.spawn(
      [
        'start',
        '--config',
        this.settingsFile,
        ...workspaces,
        ...(this.options.policy ? [] : ['--sandbox', 'off']),
        ...unwatched,
      ],
      env,
    );
    await this.process.printed('Super-agent is running');
    return this;
  }

  async close(): Promise<void> {
    await this.connection?.close();
    await this.process?.stop();
    this.model.close();
    await Promise.all(this.leases.splice(0).map((lease) => lease.release()));
  }

  /** The process id of a part that `start` runs. */
  pidOf(part: string): number {
    const [pid] = this.pidsOf(part);
    if (!pid)
      throw new Error(`No ${part} part is running. Only an embedded instance has a database and a temporal part.`);
    return pid;
  }

  /** `start` and its parts. A command's runner is not among them, and outlives them as it does any crash. */
  get serverPids(): number[] {
    const own = this.process.child.pid!;
    return [own, ...descendants(own).flatMap(({ pid, parent }) => (parent === own ? pid : []))];
  }

  /** Empty while the part is being restarted. */
  pidsOf(part: string): number[] {
    const pattern = part === 'temporal' ? / server start-dev / : new RegExp(`main\\.js ${part}( |$)`);
    const own = this.process.child.pid!;
    return descendants(own)
      .filter(({ parent, command }) => parent === own && pattern.test(command))
      .map(({ pid }) => pid);
  }

  get temporal(): Temporal.Client {
    // The client is slow to load, and most files never use it.
    const { Client, Connection } = createRequire(import.meta.url)('@temporalio/client') as typeof Temporal;
    this.connection ??= Connection.lazy({ address: this.env.TEMPORAL_ADDRESS ?? `127.0.0.1:${this.port + 1}` });
    return new Client({ connection: this.connection, namespace: this.namespace });
  }

  /** The workflow id of the Router that reads this person's chat. */
  async routerOf(name = 'Ada'): Promise<string> {
    return `router-${(await this.list<{ id: string; name: string }>('/people')).find((each) => each.name === name)!.id}`;
  }

  request(path: string, init: RequestInit = {}, token = TOKEN): Promise<Response> {
    return fetch(`http://127.0.0.1:${this.port}${path}`, { headers: { authorization: `Bearer ${token}` }, ...init });
  }

  async api<T>(method: string, path: string, body?: object, token?: string): Promise<T> {
    const response = await this.request(`/v1${path}`, { method, body: body && JSON.stringify(body) }, token);
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    const text = await response.text();
    const answer: unknown = response.status === 204 ? undefined : JSON.parse(text);
    // A test that polls gets the same answer many times, and checking it costs more than fetching it.
    const exchange = `${method} ${path} ${response.status} ${text}`;
    if (exchange !== this.lastChecked) requireAsDeclared(method, `/v1${path}`, response.status, answer);
    this.lastChecked = exchange;
    return answer as T;
  }

  async list<T>(path: string): Promise<T[]> {
    return (await this.api<{ items: T[] }>('GET', path)).items;
  }

  /** The Watchdog would mend, at a time of its own, what a test has broken on purpose. */
  private yaml(changes: object = {}): string {
    return stringify({ people: PEOPLE, watchdog: { every: 'off' }, ...this.options.settings, ...changes });
  }

  /** Sets the local machine's policy to the one that it started with, and these changes. */
  setPolicy(changes: object = {}): void {
    writeRecord(join(this.home, 'policy.yaml'), { approvals: 'server', ...this.options.policy, ...changes });
  }

  /** The local machine's. */
  get credential(): Credential {
    return readRecord<Credential>(join(this.home, 'machine', 'credential.json'))!;
  }

  /** Sets the settings to those that it started with, and these changes. */
  async configure(changes: object = {}): Promise<void> {
    await this.api('PUT', '/settings', { yaml: this.yaml(changes) });
  }

  async tokenFor(name: string, bridge = false): Promise<string> {
    return (await this.api<{ token: string }>('POST', '/tokens', { name, bridge })).token;
  }

  say(text: string, more: object = {}): Promise<Accepted> {
    return this.api('POST', '/messages', { text, ...more });
  }

  /** Bo says something in a Thread of the scope "dev", and not to the agent. */
  overhear = (text: string, thread: string, more: object = {}): Promise<Accepted> =>
    this.say(text, { thread, scope: 'dev', author: 'Bo', addressed: false, ...more });

  /** What the agent has said in a Thread so far. */
  async said(thread: string): Promise<string[]> {
    const messages = await this.list<Said>(`/threads/${thread}/messages?limit=1000`);
    return messages.filter(({ from }) => from === 'agent').map(({ text }) => text);
  }

  hears(thread: string, pattern: string | RegExp): Promise<string> {
    return until(`the agent to say ${String(pattern)}`, async () =>
      (await this.said(thread)).find((text) =>
        typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text),
      ),
    );
  }

  /** All that the agent says in a Thread, once nothing more is on its way there. */
  async allSaid(thread: string): Promise<string[]> {
    await until(
      'the Thread to fall quiet',
      async () => !(await this.api<{ busy: boolean }>('GET', `/threads/${thread}`)).busy,
    );
    return this.said(thread);
  }

  async outcome(trigger: string): Promise<string> {
    return (await this.api<{ outcome: string }>('GET', `/triggers/${trigger}`)).outcome;
  }

  /** A Trigger's record, once it holds these words. */
  recorded(trigger: string, words: string): Promise<string> {
    return until(`${trigger} to record "${words}"`, async () => {
      const outcome = await this.outcome(trigger);
      return outcome.includes(words) && outcome;
    });
  }

  /** The Triggers that hold these words, oldest first. */
  async triggers(words: string): Promise<TriggerView[]> {
    return (await this.list<TriggerView>('/triggers?limit=1000'))
      .filter(({ kind, text }) => kind !== 'report' && text.includes(words))
      .reverse();
  }

  trigger(words: string): Promise<TriggerView> {
    return until(`a Trigger with "${words}"`, async () => (await this.triggers(words))[0]);
  }

  /** The Router starts a Ticket for a message that `write` sends through some channel. */
  async taskFrom(text: string, write: (text: string) => Promise<unknown>, decision: object = {}): Promise<Task> {
    this.model.decide(text, { action: 'start', goal: text, ...decision });
    await write(text);
    const { id, thread, mandate } = await until('a Ticket', async () =>
      (await this.tickets()).find(({ goal }) => goal === text),
    );
    return new Task(this, id, thread, mandate.trigger!);
  }

  /** Has one message start a Ticket for each goal. Where words acknowledge it, they are "On it: " and the goal. */
  async tasksFrom(goals: string[], write: (text: string) => Promise<unknown>, before = ''): Promise<Task[]> {
    const text = goals.join('; ');
    const starts = goals.map((goal) => ({ action: 'start', goal, title: goal, text: `On it: ${goal}` }));
    this.model.decide(before + text, starts);
    await write(text);
    const tasks = [];
    for (const goal of goals) {
      const ticket = await until('a Ticket', async () => (await this.tickets()).find((each) => each.goal === goal));
      tasks.push(new Task(this, ticket.id, ticket.thread, ticket.mandate.trigger!));
    }
    return tasks;
  }

  async problems(): Promise<string[]> {
    return (await this.list<{ problem: string | null }>('/sources')).flatMap(({ problem }) => problem ?? []);
  }

  problem(words: string): Promise<string> {
    return until(`a problem with "${words}"`, async () =>
      (await this.problems()).find((problem) => problem.includes(words)),
    );
  }

  /** Resolves once a source has had its first look, so that what comes from here on is no history. */
  async listensTo(source: string): Promise<void> {
    const looked = `SELECT FROM sources WHERE name = '${source}' AND notes::text ~ '"(began|known)"'`;
    await until(`the agent to listen to ${source}`, async () => (await runSql(this.databaseUrl, looked)).length > 0);
  }

  tickets(): Promise<TicketView[]> {
    return this.list('/tickets?limit=1000');
  }

  async taskOf({ trigger, thread }: Accepted): Promise<Task> {
    const { id } = await until('a Ticket', async () =>
      (await this.tickets()).find(({ mandate }) => mandate.trigger === trigger),
    );
    return new Task(this, id, thread, trigger);
  }

  /** Sends a message for which the Router starts a Ticket, without acknowledging it. */
  async task(text: string, more: object = {}, decision: object = {}): Promise<Task> {
    this.model.decide(text, { action: 'start', goal: text, ...decision });
    return this.taskOf(await this.say(text, more));
  }

  /** A guest writes, and the judge finds that the policy applies. */
  async guestTask(text: string, thread: string, policy: string): Promise<Task> {
    const accepted = await this.overhear(text, thread, { author: 'Mallory' });
    (await this.model.next('judge')).reply(JSON.stringify({ verdicts: [{ trigger: accepted.trigger, policy }] }));
    return this.taskOf(accepted);
  }

  /** Leaves the instance as the next test expects it. */
  async tidy(): Promise<void> {
    this.model.intercept = undefined;
    this.model.holdRouter = false;
    for (const ask of this.model.asksOf('router').filter(({ open }) => open)) this.model.answerAsRouter(ask);
    for (const { id } of await this.list<TicketView>('/tickets?status=open'))
      await this.api('POST', `/tickets/${id}/stop`);
    await this.configure();
    this.setPolicy();
    expect(this.model.violations.splice(0)).toEqual([]);
  }
}

/** One instance for all the tests of a file. */
export function useAgent(options?: Options): Agent {
  const agent = new Agent(options);
  beforeAll(async () => void (await (await agent.prepare()).start()));
  afterEach(() => agent.tidy());
  afterAll(() => agent.close());
  return agent;
}

/** An instance for each test that asks for one, not yet started. Each has the common options, and then its own. */
export function useAgents(common: Options = {}): (options?: Options) => Promise<Agent> {
  const agents: Agent[] = [];
  afterEach(async () => {
    const used = agents.splice(0);
    await Promise.all(used.map((agent) => agent.close()));
    expect(used.flatMap(({ model }) => model.violations)).toEqual([]);
  });
  return (options) => {
    const agent = new Agent({ ...common, ...options });
    agents.push(agent);
    return agent.prepare();
  };
}
