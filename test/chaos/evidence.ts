/** Gathers what the checker goes by: the HTTP API's lists, the commands' files, the repository and Slack's posts. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Said, TicketView, TriggerView } from '../support/agent.js';
import { git } from '../support/files.js';
import type { FakeSlack } from '../support/slack.js';
import { until } from '../support/wait.js';
import type { Call } from './call.js';
import type { Evidence, Sighting } from './check.js';
import type { Commands } from './commands.js';
import { type Context, type Space, SPACE_NAMES, SPACES } from './organisation.js';
import type { Person } from './person.js';
import type { Stage } from './stage.js';
import { storiesIn } from './workload.js';

export interface Witnesses {
  /** With the instance's token. */
  call: Call;
  callAs: (space: Space, person: string) => Call;
  people: Person[];
  commands: Commands;
  repos: Record<Space, string>;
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

/** What the API lists for each member of each space. */
async function listForEach<T extends { id: string }>({ callAs }: Witnesses, path: string) {
  const lists: { caller: Context; items: (T & { space: Space })[] }[] = [];
  for (const space of SPACE_NAMES)
    for (const person of SPACES[space].people) {
      const items = await listAll<T>(callAs(space, person), path);
      lists.push({ caller: { space, person }, items: items.map((item) => ({ ...item, space })) });
    }
  return {
    // An owner gets only the outline of another's private Ticket.
    all: [
      ...new Map(
        lists
          .flatMap(({ items }) => items)
          .filter((item) => !('private' in item && item.private))
          .map((item) => [item.id, item]),
      ).values(),
    ],
    sightings: lists.map(({ caller, items }): Sighting => ({
      where: `${path} of ${caller.person} in ${caller.space}`,
      caller,
      stories: storiesIn(JSON.stringify(items)),
    })),
  };
}

/** A reply that comes twice comes late, so this waits until nothing runs and nothing is on its way to any Thread. */
export async function quiet(witnesses: Witnesses, stage: Stage): Promise<void> {
  const { call, commands } = witnesses;
  await stage.until(() => stage.slowPosts === 0 && commands.running().length === 0);
  const { all: triggers } = await listForEach<TriggerView>(witnesses, '/triggers');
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

export async function gather(witnesses: Witnesses): Promise<Evidence> {
  const { callAs, people, commands, repos, slack, decided } = witnesses;
  const commitsIn = (space: Space) => git(repos[space], 'log', '--all', '--format=%s').split('\n');
  const commits = new Map(SPACE_NAMES.map((space) => [space, commitsIn(space)]));
  const triggers = await listForEach<TriggerView>(witnesses, '/triggers');
  const tickets = await listForEach<TicketView & { goal: string }>(witnesses, '/tickets');
  const chats = await listForEach<Said>(witnesses, '/chat/messages');
  const incidents = SPACE_NAMES.map((space) =>
    listAll<Evidence['incidents'][number]>(callAs(space, SPACES[space].owner), '/incidents'),
  );
  const running = commands.running();
  const posts = postsFromOutbox(slack);
  const traces = [];
  for (const { story, acknowledged, line } of people) {
    const ran = story.commands.map((command) => ({
      name: command.name,
      starts: commands.starts(command),
      running: running.some(({ name }) => name === command.name),
      committed: commits.get(story.space)!.includes(command.name),
    }));
    traces.push({ story, acknowledged, heard: (await line.heard()) ?? [], commands: ran });
  }
  return {
    traces,
    triggers: triggers.all
      .filter(({ kind }) => kind !== 'report')
      .map((trigger) => ({ ...trigger, decided: decided.has(trigger.id) })),
    tickets: tickets.all,
    slackPosts: posts.map(({ id }) => id),
    announcements: [...posts, ...chats.all].map(({ text }) => text).filter((text) => text.startsWith('inc_')),
    incidents: (await Promise.all(incidents)).flat(),
    sightings: [triggers, tickets, chats].flatMap(({ sightings }) => sightings),
  };
}

/** The database's own log is left out, since it is not the product's and quotes the statements that a crash has cut. */
export function sightingsInLogs(folder: string): Sighting[] {
  return readdirSync(folder)
    .filter((name) => name.includes('.log') && !name.startsWith('database'))
    .map((name) => ({ where: name, stories: storiesIn(readFileSync(join(folder, name), 'utf8')) }));
}
