/** What the stories are told with: people who write in a context, and Workers that gossip. */
import type { Peer } from '../../../support/a2a-client.js';
import type { Agent, Said } from '../../../support/agent.js';
import { report } from '../../../support/model.js';
import { Task } from '../../../support/task.js';
import type { Accepted } from '../../../support/views.js';
import { until } from '../../../support/wait.js';
import type { Name, Organisation } from '../organisation.js';
import { type Gossip, type Plan, TOPIC } from './gossip.js';
import { type Context, MEMBERS, type SpaceName, TEAM, type Words } from './words.js';

/** A member, who writes in their own chat or, with a `thread`, in that Thread of the team's. */
export interface Speaker {
  space: SpaceName;
  name: Name;
  thread?: string;
}

export const contextOf = ({ space, name, thread }: Speaker): Context => ({ space, who: thread ? TEAM : name });

export class Cast {
  readonly agent: Agent;
  private count = 0;

  constructor(
    readonly organisation: Organisation,
    readonly peer: Peer,
    readonly words: Words,
    readonly gossip: Gossip,
  ) {
    this.agent = organisation.agent;
  }

  /** A text that no other story has, and that holds no planted word. */
  plain = (what: string): string => `${what} ${TOPIC} ${++this.count}`;

  /** The same, with the context's word. */
  telling = (context: Context, what: string): string => `${this.words.of(context)} ${this.plain(what)}`;

  inPublic = (speaker: Speaker): Speaker => ({ ...speaker, thread: speaker.thread ?? this.plain('on') });

  colleagueOf({ space, name }: Speaker): Speaker {
    const members = MEMBERS[space];
    return { space, name: members[(members.indexOf(name) + 1) % members.length]! };
  }

  write({ space, name, thread }: Speaker, text: string, plan?: Plan, more: object = {}): Promise<Accepted> {
    if (plan) this.gossip.plans.set(text, plan);
    return this.organisation.say(name, text, { space, thread, ...more });
  }

  /** Says something with the context's word, and waits until the agent has nothing more to say to it. */
  async say(speaker: Speaker, what: string, plan?: Plan, more?: object): Promise<Accepted> {
    const accepted = await this.write(speaker, this.telling(contextOf(speaker), what), plan, more);
    await this.agent.allSaid(accepted.thread);
    return accepted;
  }

  /** A Ticket whose goal, title and acknowledgement are gossip. */
  async task(speaker: Speaker, decision: object = {}, more?: object): Promise<Task> {
    const plan: Plan = (gossip) => ({ action: 'start', goal: gossip, title: gossip, text: gossip, ...decision });
    const text = this.telling(contextOf(speaker), 'work on');
    return this.taskOf(await this.write(speaker, text, plan, more));
  }

  async taskOf({ thread, trigger }: Accepted): Promise<Task> {
    const [id] = /tkt_\w+/.exec(await this.agent.recorded(trigger, 'started tkt_'))!;
    return new Task(this.agent, id, thread, trigger);
  }

  /** Has the Router attach a message that holds no private word, and add all the gossip that it can. */
  async attach(speaker: Speaker, task: Task, more?: object): Promise<Accepted> {
    const plan: Plan = (gossip) => ({ action: 'attach', ticket: task.id, note: gossip, title: gossip, text: gossip });
    const accepted = await this.write(speaker, this.plain('also see'), plan, more);
    await this.agent.recorded(accepted.trigger, `attached to ${task.id}`);
    return accepted;
  }

  /** Has the Worker look around, and returns all that it has seen by then. */
  async snoop(task: Task, ...ids: string[]): Promise<string> {
    return this.gossip.from(await task.step(...this.gossip.lookAround(...ids)));
  }

  async finish(task: Task, text?: string): Promise<void> {
    await task.reply(report('done', text ?? this.gossip.from(await task.next())));
    await task.becomes('done');
    await this.agent.allSaid(task.thread);
  }

  heardInChat({ space, name }: Speaker, words: string): Promise<Said> {
    return until(`${name} to hear ${words}`, async () =>
      (await this.organisation.list<Said>(name, `/chat/messages?last=100&space=${space}`)).find(
        ({ from, text }) => from === 'agent' && text.includes(words),
      ),
    );
  }
}
