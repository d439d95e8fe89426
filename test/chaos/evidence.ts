/** Gathers what the checker goes by: the HTTP API's lists, the commands' files, the repository and Slack's posts. */
import type { Said, TicketView, TriggerView } from '../support/agent.js';
import { git } from '../support/files.js';
import type { FakeSlack } from '../support/slack.js';
import { until } from '../support/wait.js';
import type { Call } from './call.js';
import type { Evidence } from './check.js';
import type { Commands } from './commands.js';
import type { Person } from './person.js';
import type { Stage } from './stage.js';

export interface Witnesses {
  call: Call;
  people: Person[];
  commands: Commands;
  repo: string;
  slack: FakeSlack;
  decided: Set<string>;
}

async function listAll<T>(call: Call, path: string): Promise<T[]> {
  const items: T[] = [];
  for (let after: string | null = ''; after !== null;) {
    const query: string = `/v1${path}?limit=1000${after && `&after=${after}`}`;
    const page = await until(query, () => call<{ items: T[]; next: string | null }>(query));
    items.push(...page.items);
    after = page.next;
  }
  return items;
}

/** A reply that comes twice comes late, so this waits until nothing runs and nothing is on its way to any Thread. */
export async function quiet({ call, commands }: Witnesses, stage: Stage): Promise<void> {
  await stage.until(() => stage.slowPosts === 0 && commands.running().length === 0);
  const triggers = await listAll<TriggerView>(call, '/triggers');
  for (const id of new Set(triggers.filter(({ kind }) => kind !== 'ignored').map(({ thread }) => thread)))
    await stage.until(async () => (await call<{ busy: boolean }>(`/v1/threads/${id}`))?.busy === false);
}

/** An alarm about Temporal or the database goes past the outbox, and is meant to come twice rather than late. */
function postsFromOutbox({ posts }: FakeSlack): { id: string; text: string }[] {
  return posts.flatMap(({ metadata, text }) => {
    const id = (metadata as { event_payload?: { id: string } } | undefined)?.event_payload?.id;
    return id?.startsWith('msg_') ? { id, text } : [];
  });
}

export async function gather({ call, people, commands, repo, slack, decided }: Witnesses): Promise<Evidence> {
  const commits = new Set(git(repo, 'log', '--all', '--format=%s').split('\n'));
  const triggers = (await listAll<TriggerView>(call, '/triggers')).filter(({ kind }) => kind !== 'report');
  const running = commands.running();
  const posts = postsFromOutbox(slack);
  const traces = [];
  for (const { story, acknowledged, line } of people) {
    const ran = story.commands.map((command) => ({
      name: command.name,
      starts: commands.starts(command),
      running: running.some(({ name }) => name === command.name),
      committed: commits.has(command.name),
    }));
    traces.push({ story, acknowledged, heard: (await line.heard()) ?? [], commands: ran });
  }
  return {
    traces,
    triggers: triggers.map((trigger) => ({ ...trigger, decided: decided.has(trigger.id) })),
    tickets: await listAll<TicketView & { goal: string }>(call, '/tickets'),
    slackPosts: posts.map(({ id }) => id),
    announcements: [...posts, ...(await listAll<Said>(call, '/chat/messages'))]
      .map(({ text }) => text)
      .filter((text) => text.startsWith('inc_')),
    incidents: await listAll(call, '/incidents'),
  };
}
