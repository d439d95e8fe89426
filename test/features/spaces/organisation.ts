import type { Agent } from '../../support/agent.js';
import { Task } from '../../support/task.js';
import type { Accepted } from '../../support/views.js';
import { until } from '../../support/wait.js';
import { watching } from '../../support/watchdog.js';

/** Ada and Bo are in the shop, Cy is in legal, Di is in both, and Ed is in neither. */
const NAMES = ['Ada', 'Bo', 'Cy', 'Di', 'Ed'] as const;
export type Name = (typeof NAMES)[number];

export const SHOP = { name: 'shop', people: ['Ada', 'Bo', 'Di'] };
export const LEGAL = { name: 'legal', people: ['Cy', 'Di'] };
export const SETTINGS = {
  ...watching(),
  people: NAMES.map((name) => ({ name, role: name === 'Ada' ? 'owner' : 'member' })),
  spaces: [SHOP, LEGAL],
};

export class Organisation {
  readonly tokens = {} as Record<Name, string>;

  constructor(readonly agent: Agent) {}

  async giveTokens(): Promise<void> {
    for (const name of NAMES) this.tokens[name] = await this.agent.tokenFor(name);
  }

  say(name: Name, text: string, more: object = {}): Promise<Accepted> {
    return this.agent.api('POST', '/messages', { text, ...more }, this.tokens[name]);
  }

  async list<T>(name: Name, path: string): Promise<T[]> {
    return (await this.agent.api<{ items: T[] }>('GET', path, undefined, this.tokens[name])).items;
  }

  async status(name: Name, method: string, path: string, body?: object): Promise<number> {
    const init = { method, body: body && JSON.stringify(body) };
    return (await this.agent.request(`/v1${path}`, init, this.tokens[name])).status;
  }

  /** A Ticket in whichever space the message goes to. Stop it before the test ends, unless that is the first. */
  async task(name: Name, text: string, more: object = {}, decision: object = {}): Promise<Task> {
    this.agent.model.decide(text, { action: 'start', goal: text, ...decision });
    const { thread, trigger } = await this.say(name, text, more);
    const { id } = await until(
      'a Ticket',
      async () => (await this.agent.api<{ tickets: { id: string }[] }>('GET', `/threads/${thread}`)).tickets[0],
    );
    return new Task(this.agent, id, thread, trigger);
  }
}
