/** One `super-agent start` behind a counting proxy, for the length of a run. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { messageOf } from '../../domain/errors.js';
import { type Accepted, Agent, type Said } from '../../test/support/agent.js';
import { CountingProxy } from './proxy.js';
import { type Observed, SCRIPTED } from './results.js';
import { Script } from './script.js';
import { CI, type Message, TEAM } from './workload.js';

export interface Endpoint {
  url: string;
  model: string;
  key?: string;
}

export interface Setting {
  /** Without one, the script answers. */
  endpoint?: Endpoint;
  workspaces?: string[];
  workers?: number;
}

export interface Posted extends Accepted {
  message: Message;
  sent: number;
  acknowledged: number;
}

const SCOPE = 'dev';
const POLL_MS = 3000;
/** Instances that start together take each other's processor time, and could pick the same ports. */
const starting = new Mutex();

const settingsFor = ({ workers }: Setting) => ({
  people: TEAM.map((name, index) => ({ name, role: index === 0 ? 'owner' : 'member' })),
  bots: [CI],
  rules: [{ scope: SCOPE, admit: 'candidate' }],
  // Without a policy, code would discard candidates whenever no Ticket is open.
  policies: [{ name: 'silent-fix' }],
  limits: { workers },
});

export class Stage {
  private readonly began = Date.now();
  private readonly refusals: string[] = [];

  private constructor(
    readonly agent: Agent,
    readonly proxy: CountingProxy,
    private readonly model: string,
    readonly script?: Script,
  ) {}

  static async use<T>(setting: Setting, run: (stage: Stage) => Promise<T>): Promise<T> {
    const { endpoint, workspaces } = setting;
    const agent = new Agent({ workspaces, settings: settingsFor(setting) });
    await starting.runExclusive(() => agent.prepare());
    const script = endpoint ? undefined : new Script(agent.model);
    const proxy = await CountingProxy.start(endpoint?.url ?? agent.model.url);
    try {
      const model = endpoint && { SUPER_AGENT_MODEL: endpoint.model, OPENAI_API_KEY: endpoint.key };
      await starting.runExclusive(() => agent.start({ OPENAI_BASE_URL: proxy.url, ...model }));
      return await run(new Stage(agent, proxy, endpoint?.model ?? SCRIPTED, script));
    } finally {
      await agent.close();
      proxy.close();
    }
  }

  /** Sends each at its time, whether or not those before it have been acknowledged. */
  async play(messages: Message[]): Promise<Posted[]> {
    const posts = messages.map(async (message) => {
      const { at, text, author, thread, addressed } = message;
      await sleep(this.began + at - Date.now());
      const sent = Date.now();
      try {
        const accepted = await this.agent.say(text, { author, thread, addressed, scope: SCOPE, bot: author === CI });
        return [{ ...accepted, message, sent, acknowledged: Date.now() }];
      } catch (error) {
        this.refusals.push(`A message was not taken: ${messageOf(error)}`);
        return [];
      }
    });
    return (await Promise.all(posts)).flat();
  }

  /** Giving up is no error: what is unfinished by then shows in the results. */
  async waitFor(condition: () => boolean | Promise<boolean>, patienceMs: number): Promise<void> {
    const deadline = Date.now() + patienceMs;
    while (Date.now() < deadline && !(await condition())) await sleep(POLL_MS);
  }

  /** When the agent spoke in a Thread. */
  async said(thread: string): Promise<number[]> {
    const messages = await this.agent.list<Said & { at: string }>(`/threads/${thread}/messages?limit=1000`);
    return messages.filter(({ from }) => from === 'agent').map(({ at }) => Date.parse(at));
  }

  observed(): Observed {
    const { model, began, proxy, refusals, agent } = this;
    const problems = [...refusals, ...agent.model.violations, ...this.complaints()];
    return { model, began, calls: [...proxy.calls], problems };
  }

  /** Without their stacks, whose paths would be published with the results. */
  private complaints(): string[] {
    const folder = join(this.agent.home, 'logs');
    if (!existsSync(folder)) return [`There are no logs in ${folder}.`];
    return readdirSync(folder)
      .flatMap((name) => readFileSync(join(folder, name), 'utf8').split('\n'))
      .filter((line) => /^\{"level":("(warn|error|fatal)"|[456]0)/.test(line))
      .map((line) => JSON.parse(line) as { time: string; msg: string; err?: { message: string } })
      .filter(({ time }) => Date.parse(time) >= this.began)
      .map(({ msg, err }) => (err ? `${msg}: ${err.message}` : msg));
  }
}
