/** Patrols that a test starts one by one, so that it can count them. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, expect } from '@jest/globals';
import type { Agent, Said } from './agent.js';
import { tool, type Ask } from './model.js';
import { until } from './wait.js';

export interface IncidentView {
  id: string;
  kind: string;
  subject: string;
  ticket: string | null;
  state: string;
  text: string;
  evidence: string[];
  repairs: { rung: string; text: string }[];
}

export const PATIENCE_MS = 2000;
/** The Schedule does not come round by itself, but for midnight. */
export const watching = (more: object = {}) => ({ watchdog: { every: '24h', patience: `${PATIENCE_MS}ms`, ...more } });

export const rungs = ({ repairs }: IncidentView): string[] => repairs.map(({ rung }) => rung);

export function answerReview(ask: Ask, verdict: string, reason = `It is ${verdict}.`): void {
  const { step } = ask.allCards.findLast(({ kind }) => kind === 'step')!;
  ask.reply(tool('verdict', { verdict, reason, evidence: [{ step, quote: 'name' }] }));
}

export class Patrols {
  constructor(private readonly agent: Agent) {}

  incidents(query = ''): Promise<IncidentView[]> {
    return this.agent.list(`/incidents?${query}`);
  }

  incident({ id }: { id: string }): Promise<IncidentView> {
    return this.agent.api('GET', `/incidents/${id}`);
  }

  /** Has the Schedule start one, and waits for its end. */
  async run(id = 'watchdog'): Promise<void> {
    const { schedule, workflow } = this.agent.temporal;
    const handle = schedule.getHandle(id);
    const newest = async () => (await handle.describe()).info.recentActions.at(-1)?.action.workflow;
    await until('the Schedule', () => handle.describe().then(Boolean, () => false));
    const before = await newest();
    await handle.trigger('BUFFER_ONE');
    const started = await until('a patrol', async () => {
      const run = await newest();
      return run?.firstExecutionRunId !== before?.firstExecutionRunId && run;
    });
    await workflow.getHandle(started.workflowId, started.firstExecutionRunId).result();
  }

  /** The incident, which at most two patrols must have found. */
  async find(kind: string, subject?: string): Promise<IncidentView> {
    const look = async () =>
      (await this.incidents('state=open')).find(
        (each) => each.kind === kind && (subject ?? each.subject) === each.subject,
      );
    for (let patrols = 0; patrols < 2 && !(await look()); patrols++) await this.run();
    const found = await look();
    expect(found ?? (await this.incidents('state=open'))).toMatchObject({ kind });
    return found!;
  }

  /** The message in which the owner hears that it needs them. */
  announcementOf({ id }: { id: string }): Promise<Said> {
    return until('the announcement', async () =>
      (await this.agent.list<Said>('/chat/messages?last=20')).find(({ text }) => text.includes(`${id} needs you`)),
    );
  }

  /** Patrols until the incident is in that state. */
  until(incident: { id: string }, state: string): Promise<IncidentView> {
    return until(`${incident.id} to be ${state}`, async () => {
      const now = await this.incident(incident);
      if (now.state === state) return now;
      await this.run();
      return undefined;
    });
  }
}

export interface Alarm {
  text: string;
  incident: string;
  kind: string;
  state: string;
}

/** What SUPER_AGENT_ALARM_URL names. */
export async function alarmReceiver() {
  const receiver = { url: '', down: false, alarms: [] as Alarm[] };
  const server = createServer((request, response) => {
    void json(request).then((alarm) => {
      if (!receiver.down) receiver.alarms.push(alarm as Alarm);
      response.writeHead(receiver.down ? 503 : 200).end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterAll(() => server.close().closeAllConnections());
  receiver.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/hook`;
  return receiver;
}
