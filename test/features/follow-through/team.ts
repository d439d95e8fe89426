import type { Card } from '../../../domain/models/transcript.js';
import type { Accepted, Agent, Said } from '../../support/agent.js';
import { tool } from '../../support/model.js';
import { Task } from '../../support/task.js';
import { until } from '../../support/wait.js';

export const PEOPLE = [
  { name: 'Ada', role: 'owner' },
  { name: 'Bo', role: 'member' },
  { name: 'Cy', role: 'owner' },
];
type Name = 'Ada' | 'Bo' | 'Cy';

const carryOn = tool('recall', { query: 'nothing in particular' });

/** Three people, each of whom writes with their own token. */
export class Team {
  private readonly tokens = new Map<Name, string>();

  constructor(readonly agent: Agent) {}

  async giveTokens(): Promise<void> {
    for (const name of ['Bo', 'Cy'] as const) this.tokens.set(name, await this.agent.tokenFor(name));
  }

  say(name: Name, text: string, more: object = {}): Promise<Accepted> {
    return this.agent.api('POST', '/messages', { text, ...more }, this.tokens.get(name));
  }

  async chatOf(name: Name): Promise<Said[]> {
    return (
      await this.agent.api<{ items: Said[] }>('GET', '/chat/messages?last=1000', undefined, this.tokens.get(name))
    ).items;
  }

  heardInChat(name: Name, words: string): Promise<Said> {
    return until(`${name} to hear ${words}`, async () =>
      (await this.chatOf(name)).find(({ from, text }) => from === 'agent' && text.includes(words)),
    );
  }

  /** The agent's message in the Thread with these words. */
  heard(thread: string, words: string): Promise<Said> {
    return until(`the agent to say ${words}`, async () =>
      (await this.agent.list<Said>(`/threads/${thread}/messages?limit=1000`)).find(
        ({ from, text }) => from === 'agent' && text.includes(words),
      ),
    );
  }

  /** One message from Ada starts a Ticket for each title, which is acknowledged with "On TITLE." */
  async severalTasks<Titles extends string[]>(thread: string, ...titles: Titles) {
    const text = titles.join('; ');
    this.agent.model.decide(
      text,
      titles.map((title) => ({ action: 'start', goal: `Do ${title}`, title, text: `On ${title}.` })),
    );
    const accepted = await this.say('Ada', text, { thread });
    const tasks: (Task & { acknowledgement: string })[] = [];
    for (const title of titles) {
      const { id, ticket } = await this.heard(accepted.thread, `On ${title}.`);
      const task = new Task(this.agent, ticket!, accepted.thread, accepted.trigger);
      await task.next();
      tasks.push(Object.assign(task, { acknowledgement: id }));
    }
    return tasks as { [Index in keyof Titles]: (typeof tasks)[number] };
  }

  /** Someone writes in their own chat, the Router attaches it, and the Worker reads it. */
  async steer(name: Name, task: Task, text: string, decision: object = {}): Promise<Accepted & { card: Card }> {
    await task.next();
    this.agent.model.decide(text, { action: 'attach', ticket: task.id, ...decision });
    const accepted = await this.say(name, text);
    await until('the message to be attached', async () => {
      const { outcome } = await this.agent.api<{ outcome: string }>(
        'GET',
        `/triggers/${accepted.trigger}`,
        undefined,
        this.tokens.get(name),
      );
      return outcome.includes('attached');
    });
    return { ...accepted, card: (await this.newsOf(task))[0]! };
  }

  /** What has reached a Worker while its model was thinking. */
  async newsOf(task: Task): Promise<Card[]> {
    return (await task.step(carryOn)).cards;
  }

  /**
   * Keeps Ada's Router in a round or, given a Thread, the team's. Returns the function that lets it go on. Later rounds
   * wait for the test.
   */
  async occupyRouter(thread?: string): Promise<() => void> {
    const { model } = this.agent;
    const { trigger } = await this.agent.say('hello', { thread });
    await this.agent.recorded(trigger, 'replied');
    model.holdRouter = true;
    const busy = await this.agent.say('keep the Router busy', { thread });
    const held = await until('a round', () =>
      model.asksOf('router').find(({ triggers }) => triggers[0]?.id === busy.trigger),
    );
    return () => model.answerAsRouter(held);
  }

  get rounds(): number {
    return this.agent.model.asksOf('router').length;
  }

  /** The newest message of a round that Ada's greeting starts. */
  async nextRound(more: object = {}): Promise<Card[]> {
    const { trigger, thread } = await this.say('Ada', 'hello', more);
    await this.agent.allSaid(thread);
    const { cards } = this.agent.model
      .asksOf('router')
      .find(({ triggers }) => triggers.some(({ id }) => id === trigger))!;
    return cards.filter(({ id }) => !id?.startsWith('trg_') || id === trigger);
  }
}
