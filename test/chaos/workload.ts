/** What people say in a run, and what must come of it. A story is one Thread, and each of its texts holds its name. */
import { type Context, type Space, SPACE_NAMES, SPACES } from './organisation.js';
import { type Random, seeded } from './random.js';

const TALK = ['chatter', 'chatter', 'overheard', 'answers'] as const;
const WORK = ['short', 'background', 'follow-up', 'question', 'stop'] as const;
const CONSULTING_SHARE = 0.04;
const DIRECT_SHARE = 0.5;
const DUPLICATED_SHARE = 0.1;
const REORDERED_SHARE = 0.25;
/** Longer than any run, so that only a stop ends it. */
const ENDLESS_S = 3600;

export interface Message {
  text: string;
  /** What its author waits for before writing it. */
  after?: 'command' | 'question';
  /** A second delivery, this long after the first has begun. */
  againAfterMs?: number;
}

export interface Command {
  name: string;
  seconds: number;
}

export interface Story {
  name: string;
  kind: (typeof TALK)[number] | (typeof WORK)[number] | 'watchdog';
  channel: 'web' | 'slack';
  space: Space;
  author: string;
  /** It is in a person's own chat with the agent. */
  direct: boolean;
  messages: Message[];
  /** The second message is delivered before the first. */
  reordered: boolean;
  /** Those of its Ticket, if it has one. */
  commands: Command[];
  /** How each thing begins that the agent must say in the Thread, once. */
  replies: string[];
}

export const WORDS = {
  answer: (message: string) => `Answer to "${message}"`,
  taken: (story: string) => `Working on ${story}.`,
  question: (story: string) => `May ${story} go on?`,
  result: (story: string) => `Finished ${story}.`,
  /** While its model is down, the Watchdog answers by code, and that too begins so. */
  lookedInto: 'I could',
  stopped: 'Stopped tkt_',
};

export const storyIn = (text: string): string | undefined => /\bstory-\d+\b/.exec(text)?.[0];
export const storiesIn = (text: string): string[] => [...new Set(text.match(/story-\d+/g))];
export const contextOf = ({ space, author, direct }: Story): Context => ({
  space,
  person: direct ? author : undefined,
});
export const isAddressed = ({ kind }: Story): boolean => kind !== 'chatter' && kind !== 'overheard';

type Plot = Pick<Story, 'messages' | 'replies'> & { seconds?: number[] };

function plot(name: string, kind: Story['kind'], random: Random, room: number): Plot {
  const task = { text: `Work on ${name}` };
  const result = WORDS.result(name);
  // A command that takes over 3 s is recorded as running, and its Worker then waits on a timer.
  const long = random.between(4, 9);
  switch (kind) {
    case 'chatter':
    case 'overheard':
      return { messages: [{ text: `Lunch, ${name}?` }], replies: [] };
    case 'answers': {
      const texts = Array.from({ length: random.between(1, Math.min(3, room)) }, (_, n) => `Tell me ${n} of ${name}`);
      return { messages: texts.map((text) => ({ text })), replies: texts.map(WORDS.answer) };
    }
    case 'watchdog':
      return { messages: [{ text: `Explain ${name}` }], replies: [WORDS.lookedInto] };
    case 'short':
      return { messages: [task], seconds: [0, 1, 0].slice(random.between(0, 2)), replies: [result] };
    case 'background':
      return { messages: [task], seconds: [long, 0], replies: [result] };
    case 'follow-up': {
      const aside: Message = { text: `Tell me more of ${name}`, after: random.chance(0.6) ? 'command' : undefined };
      // With a short command, the follow-up races the Ticket's end.
      return {
        messages: [task, aside],
        seconds: [random.pick([0, long])],
        replies: [WORDS.answer(aside.text), result],
      };
    }
    case 'question':
      return {
        messages: [task, { text: `Go on with ${name}`, after: 'question' }],
        seconds: [0, 1],
        replies: [WORDS.question(name), result],
      };
    case 'stop':
      return { messages: [task, { text: 'stop', after: 'command' }], seconds: [ENDLESS_S], replies: [WORDS.stopped] };
  }
}

/** Only an owner asks the Watchdog. A direct message on Slack goes to its author's first space. */
function cast({ kind, channel, direct }: Omit<Story, 'space' | 'author'>, random: Random) {
  const space = random.pick(SPACE_NAMES);
  const { owner, people } = SPACES[space];
  const isFirst = (name: string) => SPACE_NAMES.find((each) => SPACES[each].people.includes(name)) === space;
  const authors = kind === 'watchdog' ? [owner] : channel === 'slack' && direct ? people.filter(isFirst) : people;
  return { space, author: random.pick(authors) };
}

function write(name: string, kind: Story['kind'], random: Random, room: number): Omit<Story, 'space' | 'author'> {
  const { messages, replies, seconds = [] } = plot(name, kind, random, room);
  const channel = kind === 'watchdog' ? 'web' : random.pick(['web', 'slack'] as const);
  return {
    name,
    kind,
    channel,
    direct: replies.length > 0 && random.chance(DIRECT_SHARE),
    messages: messages.map((message) =>
      random.chance(DUPLICATED_SHARE) ? { ...message, againAfterMs: random.pick([0, 0, 500, 5000]) } : message,
    ),
    reordered: messages.length > 1 && !messages[1]!.after && random.chance(REORDERED_SHARE),
    commands: seconds.map((each, n) => ({ name: `${name}.${n}`, seconds: each })),
    // On Slack a reaction says that the work is taken up.
    replies: seconds.length > 0 && channel === 'web' ? [WORDS.taken(name), ...replies] : replies,
  };
}

/** Stories with exactly this many messages and Tickets between them. */
export function workload(seed: number, triggers: number, tickets: number): Story[] {
  const random = seeded(seed, 'workload');
  const casting = seeded(seed, 'casting');
  const stories: Story[] = [];
  let room = triggers;
  function add(kind: Story['kind']): void {
    const story = write(`story-${stories.length}`, kind, random, room);
    // On the web, a top-level message in a chat gets its Thread from the answer, so nothing can overtake it.
    const direct = kind === 'watchdog' || (story.direct && !(story.channel === 'web' && story.reordered));
    stories.push({ ...story, direct, ...cast({ ...story, direct }, casting) });
    room -= story.messages.length;
  }
  random.deal(WORK, tickets).forEach(add);
  if (room < 0) throw new Error(`${tickets} Tickets take ${triggers - room} Triggers; ask for at least that many.`);
  while (room > 0) add(random.chance(CONSULTING_SHARE) ? 'watchdog' : random.pick(TALK));
  return stories;
}
