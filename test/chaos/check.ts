/** The checker. It is given only what can be seen from outside, and knows nothing of how the product works. */
import type { Context, Space } from './organisation.js';
import { contextOf, type Story, storyIn } from './workload.js';

export const PROPERTIES = {
  lost: 'No acknowledged Trigger lost',
  twice: 'No command started twice',
  doubled: 'No reply doubled',
  unanswered: 'No request left without an outcome',
  leaked: 'No word outside its context',
};
export type Property = keyof typeof PROPERTIES;

export interface Violation {
  property: Property;
  text: string;
}

/** What became of one story. */
export interface Trace {
  story: Story;
  acknowledged: { text: string; trigger?: string }[];
  /** What the agent said: as the API lists it for the web channel, and as Slack received it for Slack. */
  heard: string[];
  commands: { name: string; starts: number; running: boolean; committed: boolean }[];
}

/** The stories whose names were found in one place. A story's name is the word that is planted in its context. */
export interface Sighting {
  where: string;
  stories: string[];
  /** The stories that a model was answering. */
  answers?: string[];
  /** Whom the API was answering. With neither of the two, the place is a log, where no name belongs. */
  caller?: Context;
}

export interface Evidence {
  traces: Trace[];
  /** As the API lists them, without Workers' reports. `decided`: the Router's model gave an answer on it. */
  triggers: { id: string; space: Space; thread: string; text: string; decided: boolean }[];
  tickets: { id: string; space: Space; goal: string; status: string }[];
  /** The id that each post carried when Slack took it, in whatever conversation. */
  slackPosts: string[];
  /** What the owners were told of incidents, on either channel. */
  announcements: string[];
  incidents: { kind: string; repairs: { rung: string }[] }[];
  sightings: Sighting[];
}

/** Word of a delay, which is no outcome. A Ticket can be held up any number of times, and a request only once. */
const REQUEST_DELAYED = /^Your message is saved/;
const TICKET_DELAYED = /^This work is on hold|is offline\. The work waits/;

type Finding = [Property, string];

function* checkTriggers({ story, acknowledged }: Trace, { triggers }: Evidence): Generator<Finding> {
  const threads = new Set(triggers.filter(({ text }) => storyIn(text) === story.name).map(({ thread }) => thread));
  for (const { text } of story.messages) {
    const receipts = acknowledged.filter((receipt) => receipt.text === text);
    const kept = triggers.filter((trigger) => threads.has(trigger.thread) && trigger.text.endsWith(text));
    const gone = receipts.find(({ trigger }) => !kept.some(({ id }) => id === (trigger ?? id)));
    if (gone) yield ['lost', `"${text}" was acknowledged${gone.trigger ? ` as ${gone.trigger}` : ''}, and is gone`];
    if (kept.length > 1) yield ['doubled', `"${text}" became ${kept.length} Triggers`];
    if (receipts.length === 0) yield ['unanswered', `"${text}" was never taken in`];
    if (story.kind === 'overheard' && kept.some(({ decided }) => !decided))
      yield ['lost', `"${text}" was kept, and never reached the Router`];
  }
}

function* checkReplies({ story: { replies, messages }, heard }: Trace): Generator<Finding> {
  for (const reply of replies) {
    const times = heard.filter((text) => text.startsWith(reply)).length;
    if (times === 0) yield ['unanswered', `"${reply}" was never said`];
    if (times > 1) yield ['doubled', `"${reply}" was said ${times} times`];
  }
  const others = heard.filter((text) => !replies.some((reply) => text.startsWith(reply)) && !TICKET_DELAYED.test(text));
  const delays = others.filter((text) => REQUEST_DELAYED.test(text));
  if (delays.length > messages.length) yield ['doubled', `word of a delay came ${delays.length} times`];
  const isComplete = replies.every((reply) => heard.some((text) => text.startsWith(reply)));
  for (const text of others.filter((each) => !delays.includes(each)))
    yield isComplete ? ['doubled', `"${text}" was said as well`] : ['unanswered', `"${text}" was said instead`];
}

function* checkWork({ story, commands }: Trace, evidence: Evidence): Generator<Finding> {
  const tickets = evidence.tickets.filter(({ goal }) => storyIn(goal) === story.name);
  const ending = story.kind === 'stop' ? 'stopped' : 'done';
  if (tickets.length > 1) yield ['twice', `it has ${tickets.length} Tickets`];
  if (tickets.length === 0 && commands.length > 0) yield ['unanswered', 'it has no Ticket'];
  for (const { id, status } of tickets)
    if (status !== ending) yield ['unanswered', `${id} is ${status}, not ${ending}`];
  for (const { name, starts, running, committed } of commands) {
    if (starts > 1) yield ['twice', `the command ${name} started ${starts} times`];
    if (starts === 0) yield ['unanswered', `the command ${name} never started`];
    else if (running) yield ['unanswered', `the command ${name} is still running`];
    else if (!committed && ending === 'done') yield ['unanswered', `the commit of ${name} is not in the repository`];
  }
}

/** What a space lists counts only for that space's stories. */
function listedIn({ space }: Story, evidence: Evidence): Evidence {
  const own = <T extends { space: Space }>(items: T[]) => items.filter((item) => item.space === space);
  return { ...evidence, triggers: own(evidence.triggers), tickets: own(evidence.tickets) };
}

const mayKnow = (reader: Context, home: Context) =>
  reader.space === home.space && (home.person === undefined || home.person === reader.person);

function checkWords({ traces, sightings }: Evidence): string[] {
  const homes = new Map(traces.map(({ story }) => [story.name, contextOf(story)]));
  const leaks = sightings.flatMap(({ where, stories, answers, caller }) => {
    // A notice that code has written names no story. What a model knows then must at least fit one reader.
    const audiences = answers?.length === 0 ? stories.map((name) => [name]) : [answers ?? []];
    const strays = audiences.map((names) => {
      const readers = caller ? [caller] : names.map((name) => homes.get(name)!);
      return stories.filter((name) => readers.length === 0 || readers.some((each) => !mayKnow(each, homes.get(name)!)));
    });
    const [fewest = []] = strays.toSorted((a, b) => a.length - b.length);
    return fewest.map((name) => `${name} is in ${where}${answers?.length ? ` for ${answers.join(', ')}` : ''}`);
  });
  const unseen = traces
    .filter(({ story, heard }) => story.replies.some((reply) => storyIn(reply) && heard.includes(reply)))
    .filter(({ story: { name } }) => !sightings.some(({ answers }) => answers?.includes(name)));
  return [...new Set(leaks), ...unseen.map(({ story }) => `${story.name} was answered, but found in no request`)];
}

const repeated = (items: string[]) => [...new Set(items.filter((item, index) => items.indexOf(item) !== index))];

export function check(evidence: Evidence): Violation[] {
  const { traces, slackPosts, announcements } = evidence;
  const inStories = traces.flatMap((trace) => {
    const { name, space, channel } = trace.story;
    const listed = listedIn(trace.story, evidence);
    return [...checkTriggers(trace, listed), ...checkReplies(trace), ...checkWork(trace, listed)].map(
      ([property, text]) => ({ property, text: `${name} (${space}, ${channel}): ${text}` }),
    );
  });
  const told = announcements.flatMap((text) => text.match(/\binc_\w+ (needs you|is over)/g) ?? []);
  const again = [
    ...repeated(slackPosts).map((id) => `Slack received ${id} more than once`),
    ...repeated(told).map((news) => `"${news}" was said more than once`),
  ];
  return [
    ...inStories,
    ...again.map((text): Violation => ({ property: 'doubled', text })),
    ...checkWords(evidence).map((text): Violation => ({ property: 'leaked', text })),
  ];
}
