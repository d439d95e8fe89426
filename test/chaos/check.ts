/** The checker. It is given only what can be seen from outside, and knows nothing of how the product works. */
import { type Story, storyIn } from './workload.js';

export const PROPERTIES = {
  lost: 'No acknowledged Trigger lost',
  twice: 'No command started twice',
  doubled: 'No reply doubled',
  unanswered: 'No request left without an outcome',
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

export interface Evidence {
  traces: Trace[];
  /** As the API lists them, without Workers' reports. `decided`: the Router's model gave an answer on it. */
  triggers: { id: string; thread: string; text: string; decided: boolean }[];
  tickets: { id: string; goal: string; status: string }[];
  /** The id that each post carried when Slack took it, in whatever conversation. */
  slackPosts: string[];
  /** What the owner was told of incidents, on either channel. */
  announcements: string[];
  incidents: { kind: string; repairs: { rung: string }[] }[];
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

const repeated = (items: string[]) => [...new Set(items.filter((item, index) => items.indexOf(item) !== index))];

export function check(evidence: Evidence): Violation[] {
  const { traces, slackPosts, announcements } = evidence;
  const inStories = traces.flatMap((trace) =>
    [...checkTriggers(trace, evidence), ...checkReplies(trace), ...checkWork(trace, evidence)].map(
      ([property, text]) => ({ property, text: `${trace.story.name} (${trace.story.channel}): ${text}` }),
    ),
  );
  const told = announcements.flatMap((text) => text.match(/\binc_\w+ (needs you|is over)/g) ?? []);
  const again = [
    ...repeated(slackPosts).map((id) => `Slack received ${id} more than once`),
    ...repeated(told).map((news) => `"${news}" was said more than once`),
  ];
  return [...inStories, ...again.map((text): Violation => ({ property: 'doubled', text }))];
}
