/** Plays a routing case to an instance. It looks into the store, since the API shows no one person everybody's chats. */
import type { Outcome } from '../../domain/messages/outcomes.js';
import type { Agent } from '../../test/support/agent.js';
import { withSql } from '../../test/support/history.js';
import { report, route } from '../../test/support/model.js';
import type { FakeSlack } from '../../test/support/slack.js';
import { until } from '../../test/support/wait.js';
import { type Given, MENTION, type Message, type RoutingCase } from './cases.js';
import type { Observed } from './score.js';

/** As many as the board shows of ended Tickets. */
const LATER_WORK = ['Update the logo', 'Sort the imports', 'Bump the version', 'Fix the favicon', 'Lint the docs'].map(
  (text): Given => ({
    by: 'Bo',
    in: '#ops',
    text: `${MENTION} ${text}`,
    ticket: text,
    report: { status: 'done', text: 'Done.' },
  }),
);

interface Sent {
  thread: string;
  outcomes: Outcome[];
  passedFrom: string | null;
}

export class Scene {
  /** The ids of the given Tickets, by their names in the case. */
  private readonly tickets = new Map<string, string>();

  constructor(
    private readonly agent: Agent,
    private readonly slack: FakeSlack,
  ) {}

  /** Resolves once the message is stored. */
  async send({ by, in: place, text }: Message): Promise<void> {
    const before = (await this.messages()).length;
    const channel = (place === 'dm' ? `D${by}` : place.replace('#', 'C')).toUpperCase();
    if (place === 'web') await this.agent.say(text, { author: by });
    else await this.slack.say(`U${by.toUpperCase()}`, channel, text.replace(MENTION, '<@UAGENT>'));
    await until('a Trigger', async () => (await this.messages()).length > before);
  }

  /** The Router has nothing left to decide, and the outbox nothing to send. */
  async isSettled(): Promise<boolean> {
    const left = `SELECT FROM deliveries WHERE recipient NOT LIKE 'tkt%' UNION ALL SELECT FROM outbox WHERE state = 'pending'`;
    return (await withSql(this.agent, left)).length === 0;
  }

  async play(given: Given): Promise<void> {
    const goal = given.text.replace(MENTION, '').trim();
    const text = /\p{Script=Han}/u.test(goal) ? '好的，我来处理。' : 'On it.';
    if (given.ticket) this.agent.model.decide(given.text, { action: 'start', goal, text });
    await this.send(given);
    if (given.ticket) {
      const find = async () => (await this.allTickets()).find((each) => each.goal === goal);
      const { id } = await until('a Ticket', find);
      this.tickets.set(given.ticket, id);
      const ask = await this.agent.model.next(id);
      if (given.report) {
        ask.reply(report(given.report.status, given.report.text));
        await until('the report', async () => (await find())?.status !== 'working');
      }
    }
    await until('the set-up to settle', () => this.isSettled());
  }

  /** Leaves things as weeks of other work would. */
  async age(): Promise<void> {
    for (const later of LATER_WORK) await this.play(later);
    await withSql(this.agent, `DELETE FROM entries WHERE starts_with(conversation, 'router')`);
  }

  /** The self-check's Router. */
  obey({ message, expect: [label = []], mentions = 'Yes.' }: RoutingCase): void {
    const words = mentions.split('|')[0]!;
    if (label.includes('pass')) {
      this.agent.model.intercept = (ask) => {
        const [trigger] = ask.speaker === 'router' ? ask.triggers : [];
        if (trigger && !trigger.privateTo) ask.reply(route({ trigger: trigger.id, action: 'pass' }));
      };
    }
    const decisions = label
      .filter((effect) => effect !== 'pass')
      .map((effect, index) => {
        const [action = '', name = ''] = effect.split(' ');
        const details: Record<string, object> = {
          start: { goal: `${words} ${index}` },
          reply: { text: words },
          remember: { fact: message.text },
          schedule: { reminder: message.text, at: '1h' },
        };
        return { action, ...(details[action] ?? { ticket: this.tickets.get(name) }) };
      });
    this.agent.model.decide(message.text, decisions.length > 0 ? decisions : { action: 'ignore' });
  }

  /** What has come of the newest message, which is the copy of one that was passed on. */
  async observe(): Promise<Observed> {
    const { thread, outcomes, passedFrom } = (await this.messages()).at(-1)!;
    const tickets = await this.allTickets();
    const names = new Map([...this.tickets].map(([name, id]) => [id, name]));
    const started = tickets.filter(({ id }) => !names.has(id));
    const onGiven = tickets.flatMap(({ id, status }) => [
      ...(outcomes.some((each) => each.kind === 'attached' && each.ticket === id) ? [`attach ${names.get(id)}`] : []),
      ...(status === 'stopped' ? [`stop ${names.get(id)}`] : []),
    ]);
    const ifAny = async (table: string, effect: string) =>
      (await withSql(this.agent, `SELECT FROM ${table}`)).length > 0 ? [effect] : [];
    const said = await withSql<{ text: string }>(
      this.agent,
      `SELECT text FROM outbox WHERE thread = '${thread}' AND text <> '' ORDER BY position`,
    );
    return {
      effects: [
        ...(passedFrom ? ['pass'] : []),
        ...onGiven,
        ...started.map(() => 'start'),
        ...(outcomes.some(({ kind }) => kind === 'replied') ? ['reply'] : []),
        ...(await ifAny('memories', 'remember')),
        ...(await ifAny('routines', 'schedule')),
      ],
      words: [...started.map(({ goal }) => goal), ...said.map(({ text }) => text)],
      decided: !outcomes.some(({ kind }) => kind === 'settledByCode'),
    };
  }

  private messages(): Promise<Sent[]> {
    return withSql(
      this.agent,
      `SELECT thread, outcomes, "passedFrom" FROM triggers WHERE kind <> 'report' ORDER BY position`,
    );
  }

  private allTickets(): Promise<{ id: string; status: string; goal: string }[]> {
    return withSql(this.agent, 'SELECT id, status, goal FROM tickets ORDER BY position');
  }
}
