/** What the team writes, and when. A seed fixes all of it. */
import { type Random, seeded } from '../../test/chaos/random.js';

export interface Message {
  /** Milliseconds into the run. */
  at: number;
  text: string;
  author: string;
  thread: string;
  addressed: boolean;
  /** It follows a work request, in that request's Thread. */
  follows?: boolean;
}

export interface Task {
  name: string;
  workMs: number;
  toBeStopped: boolean;
  request: Message;
}

export const TEAM = ['Ada', 'Bo', 'Chen', 'Dara', 'Eli'];
export const CI = 'ci';

const MINUTE = 60_000;
const MESSAGES = 300;
const STOPS = 3;
const OTHER_BUILDS = 40;
/** Before scaling. Assumed, to fit completion times reported for a like workload: 12.4 minutes at p50, 15.7 at p95. */
const WORK_MS = [10 * MINUTE, 16 * MINUTE] as const;
const ARRIVALS_MS = 40 * MINUTE;

const TASKS = ['billing', 'search', 'checkout', 'inventory', 'shipping'].flatMap((service) =>
  ['load-test', 'backfill', 'reindex', 'audit'].map((job) => `${service}-${job}`),
);
const REQUESTS = [
  (name: string) => `Please run \`./run ${name}\` and tell me how it went. It takes a while.`,
  (name: string) => `Could you do \`./run ${name}\` for me? It is slow; I only need the outcome.`,
  (name: string) => `We need \`./run ${name}\` before the release. Run it once and report back.`,
];
const QUESTIONS = [
  (name: string) => `How is ${name} going?`,
  (name: string) => `Any errors from ${name} so far?`,
  (name: string) => `Is ${name} still running?`,
];
const DETAILS = [
  (name: string) => `When ${name} ends, include its exit code in your report. No need to restart it.`,
  (name: string) => `About ${name}: let it run, and quote its last line of output when it is done.`,
  (name: string) => `Keep the report on ${name} short, please. I will read it on my phone.`,
];
const CHATTER = [
  'Anyone up for lunch at the noodle place?',
  'I will be ten minutes late for stand-up.',
  'The coffee machine on the third floor works again.',
  'Nice talk yesterday, thanks for the slides.',
  'Who has the big meeting room at three?',
  'Heading out for a walk, back soon.',
  'That article on queueing theory was a good read.',
  'Does anyone have a spare USB-C cable?',
  'Happy Friday, everyone.',
  'My train is stuck, so I will join from my phone.',
  'The new icons look great.',
  'Ha, same here.',
  'Thanks, that helped.',
  'There is cake in the kitchen.',
  'Sounds good to me.',
];

function chatter(random: Random, at: number, index: number): Message {
  return { at, text: random.pick(CHATTER), author: random.pick(TEAM), thread: `chat-${index >> 2}`, addressed: false };
}

/** Given their number, the arrivals of a Poisson process are spread evenly at random. */
const arrivals = (random: Random, count: number, spanMs: number) =>
  Array.from({ length: count }, () => random.between(0, spanMs)).sort((a, b) => a - b);

/** Each names its task, so that it can be understood outside the Thread too. */
function sequels(random: Random, { name, workMs, toBeStopped, request }: Task): Message[] {
  const during = (from: number, to: number) => request.at + (workMs * random.between(from, to)) / 100;
  const followUp = (text: string) => ({ ...request, at: during(10, toBeStopped ? 45 : 90), text, follows: true });
  return [
    followUp(random.pick(QUESTIONS)(name)),
    followUp(random.pick(DETAILS)(name)),
    { ...followUp(`CI: the staging environment for ${name} passed its health check.`), author: CI, addressed: false },
    ...(toBeStopped ? [{ ...request, at: during(60, 80), text: 'stop' }] : []),
  ];
}

/** The ablation's messages. */
export function workingDay(seed: number, scale: number): { tasks: Task[]; messages: Message[] } {
  const random = seeded(seed, 'working day');
  const spanMs = Math.round(ARRIVALS_MS * scale);
  const stopped = random.deal(TASKS, STOPS);
  const tasks = random.shuffled(TASKS).map((name) => ({
    name,
    workMs: Math.round(random.between(...WORK_MS) * scale),
    toBeStopped: stopped.includes(name),
    request: {
      at: random.between(0, spanMs),
      text: random.pick(REQUESTS)(name),
      author: random.pick(TEAM),
      thread: name,
      addressed: true,
    },
  }));
  const work = tasks.flatMap((task) => [task.request, ...sequels(random, task)]);
  const builds = arrivals(random, OTHER_BUILDS, spanMs).map((at, index) => ({
    at,
    text: `CI: build ${4100 + index} passed on main, ${random.between(900, 990)} tests.`,
    author: CI,
    thread: `build-${index}`,
    addressed: false,
  }));
  const talk = arrivals(random, MESSAGES - work.length - builds.length, spanMs).map((at, index) =>
    chatter(random, at, index),
  );
  return { tasks, messages: [...work, ...builds, ...talk] };
}

const SMALL_QUESTIONS = [
  (n: number) => `What is ${n} in hexadecimal?`,
  (n: number) => `How many hours are ${n} minutes?`,
  (n: number) => `Is port ${n} a privileged one on Linux?`,
  (n: number) => `How many bytes are ${n} KiB?`,
];

/** Requests that the Router can answer by itself. */
export function questions(seed: number, rate: number, minutes: number): Message[] {
  const random = seeded(seed, 'questions');
  return arrivals(random, Math.ceil(rate * minutes), minutes * MINUTE).map((at, index) => ({
    at,
    text: random.pick(SMALL_QUESTIONS)(random.between(100, 2000)),
    author: random.pick(TEAM),
    thread: `question-${index}`,
    addressed: true,
  }));
}

/** Candidates that call for nothing. */
export function flood(seed: number, rate: number, minutes: number): Message[] {
  const random = seeded(seed, 'flood');
  return arrivals(random, Math.ceil(rate * minutes), minutes * MINUTE).map((at, index) => chatter(random, at, index));
}
