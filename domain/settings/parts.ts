/** The parts of the settings, each with its schema. */
import { z } from 'zod';
import { setUpInputs } from '../calls/set-up.js';
import { mcpServer } from '../calls/mcp.js';
import { repoName } from '../forge/repo-name.js';
import { isId } from '../ids.js';
import { LANGUAGES } from '../language.js';
import { calendar, emailAddress, mailbox } from '../mail/accounts.js';
import { CHANNEL_NAMES, traitsOf } from '../messages/channels.js';
import { AGENT } from '../messages/triggers.js';
import { APIS, PROVIDER_NAMES } from '../models/providers.js';
import { peer } from '../peers/settings.js';

import { RUNGS } from '../watchdog/incidents.js';
import { webSettings } from '../web/settings.js';
import {
  duration,
  durationOrOff,
  lenient,
  list,
  machineName,
  named,
  orName,
  positive,
  retained,
  section,
  setInPolicy,
  timezone,
  word,
} from './fields.js';
import { READY_POLICIES } from './ready-policies.js';

const role = z.enum(['owner', 'member', 'guest']);

const person = z.strictObject({
  id: word
    .refine((id) => isId('per', id), 'expected a per_… id, as "super-agent people" lists them')
    .optional()
    .describe('Says who this is, where the name alone would leave that unclear.'),
  name: word.refine((name) => name.toLowerCase() !== AGENT, `"${AGENT}" is reserved for the agent's own messages`),
  role: role.default('member'),
  timezone: timezone.optional(),
  language: z
    .enum(LANGUAGES)
    .optional()
    .describe('For what code says to them. By default, the one that they write in.'),
  slack: word.optional(),
  github: word.transform((login) => login.replace(/^@/, '')).optional(),
  feishu: word.optional(),
  email: emailAddress.optional(),
  commitEmail: emailAddress.optional().describe('The address with which commits credit them. It may become public.'),
  /** The channel on which the agent contacts the person. By default it is where they last spoke to the agent. */
  chat: z.enum(CHANNEL_NAMES.filter((name) => traitsOf(name).chat)).optional(),
});

const rule = z.strictObject({
  channel: z.enum(CHANNEL_NAMES).exclude(['a2a']).optional(),
  scope: word.optional(),
  author: word.optional(),
  role: role.optional(),
  bot: z.boolean().optional(),
  event: word.optional(),
  addressed: z.boolean().optional(),
  admit: z.enum(['request', 'candidate', 'ignore']),
});

const policy = z
  .strictObject({
    name: word,
    prompt: z.string().trim().min(1).max(4000).optional(),
    mode: z.enum(['off', 'observe', 'auto']).default('auto'),
    guests: z.boolean().default(false),
    dailyMessages: z.int().nonnegative().optional(),
    publish: z.enum(['never', 'draft']).default('never'),
    /** If set, the policy applies to these people's mail and calendars, and to nothing else. */
    people: z.array(word).min(1).optional(),
  })
  .transform(({ prompt, dailyMessages, ...rest }) => ({
    ...rest,
    dailyMessages: dailyMessages ?? (rest.people ? 50 : 10),
    prompt: prompt ?? READY_POLICIES.get(rest.name) ?? '',
  }))
  .refine(
    ({ prompt }) => prompt !== '',
    `needs a prompt, or a ready policy's name: ${[...READY_POLICIES.keys()].join(', ')}`,
  )
  .refine(
    ({ name, people }) => name !== 'assistant' || people,
    'needs the people whom it assists, as in people: [Ada]',
  );

const promptText = z.string().max(32_000).optional();
// Plain text is the common case, and adds to the shipped prompt.
const prompt = lenient(
  [{ type: 'string' }, { type: 'null' }],
  (value) => (typeof value === 'string' ? { add: value } : (value ?? undefined)),
  z.strictObject({ add: promptText, replace: promptText }).optional(),
);

const money = z.number().positive();
const perMillion = z.number().nonnegative();

const profile = z.strictObject({
  name: word,
  window: positive.min(4000).optional(),
  maxOutput: positive.optional(),
  provider: z
    .enum(PROVIDER_NAMES)
    .optional()
    .describe('Who serves it, where its address and its name do not show that.'),
  api: z.enum(APIS).optional(),
  reasoning: word.optional(),
  vision: z.boolean().optional(),
  extra: z.record(z.string(), z.unknown()).optional().describe('More fields for each request, such as temperature.'),
  price: z
    .strictObject({
      input: perMillion,
      cached: perMillion.optional(),
      cacheWrite: perMillion.optional(),
      output: perMillion,
    })
    .optional(),
});

const pool = z.strictObject({
  name: machineName.refine((name) => name.length <= 24, 'expected up to 24 characters'),
  start: z.string().trim().min(1).max(4000),
  stop: z.string().trim().min(1).max(4000).optional(),
  startTimeout: duration.prefault('5m'),
  labels: list(word),
  workspaces: list(word),
  guests: z.boolean().default(false),
});

const prepare = z.string().trim().min(1).describe("Runs in each Ticket's new folder, before the Worker's first step.");
const reusing = {
  inputs: setUpInputs.optional().describe('What the result of prepare depends on, besides lock files and manifests.'),
  reuse: z.boolean().optional().describe('With false, prepare runs for every Ticket.'),
};

const repo = orName(
  z.strictObject({ name: repoName, prepare: prepare.optional(), ...reusing, approvers: z.array(word).optional() }),
);

const workspace = z.strictObject({
  name: word,
  machine: machineName.optional().describe('By default, every machine that has a workspace of this name.'),
  prepare,
  ...reusing,
});

const SWITCHES_OF_MACHINES = ['sandbox', 'browser', 'previews', 'prepared', 'sockets', 'uncommitted'];

export const pointToPolicy: z.core.$ZodErrorMap = (issue) => {
  const [key = ''] = issue.code === 'unrecognized_keys' ? issue.keys : [];
  return SWITCHES_OF_MACHINES.includes(key) ? setInPolicy(key) : undefined;
};

export const parts = {
  name: word.default('super-agent').describe('What it answers to.'),
  timezone: timezone
    .default(Intl.DateTimeFormat().resolvedOptions().timeZone)
    .meta({ default: undefined })
    .describe("An IANA time zone, for reminders and the day's budget. The server's by default."),
  language: z
    .enum(LANGUAGES)
    .default('en')
    .describe('For what code says to someone whose own language is not known yet.'),
  people: named(person, 'people').describe("The team, with each person's role and identities. Anyone else is a guest."),
  bots: list(orName(z.strictObject({ name: word }))).describe('Bots that are heard, as data without authority.'),
  repos: named(repo, 'repositories').describe('Repositories on the forge that it works on.'),
  workspaces: list(workspace)
    .refine(
      (all) => new Set(all.map(({ name, machine }) => `${machine}/${name}`)).size === all.length,
      'two have the same name and machine',
    )
    .describe("How machines' own workspaces are set up for a Ticket."),
  git: section({
    readableBranches: z
      .boolean()
      .default(false)
      .describe("Name a Ticket's branch by its title, and not by its id. The first run turns it on."),
    coAuthors: z.boolean().default(true).describe('Credit the person who asked in each commit of a Worker.'),
  }).describe('How branches are named, and whom commits credit.'),
  sharing: section({
    byDefault: z.boolean().default(false).describe("New Tickets on the team's repositories are shared."),
  }).describe('What the team sees of the work that people ask for in their own chats.'),
  github: section({
    label: word.optional(),
    poll: durationOrOff('1m'),
    settle: duration.prefault('20s'),
  }).describe('How it follows the forge.'),
  mailboxes: list(mailbox)
    .refine((all) => new Set(all.map(({ address }) => address)).size === all.length, 'two have the same address')
    .describe('Mailboxes that it reads and sends from.'),
  calendars: named(calendar, 'calendars').describe('Calendars that it reads.'),
  rules: list(rule).describe('What becomes of each message. The first match wins.'),
  policies: named(policy, 'policies').describe('What it may do unasked, in plain words.'),
  candidates: section({ quiet: duration.prefault('10s'), maxWait: duration.prefault('2m') }).describe(
    'How long overheard messages gather before they are judged.',
  ),
  speculation: section({
    reservedWorkers: positive.optional(),
    ticketTokens: positive.optional(),
    dailyTokens: positive.optional(),
    ticketCost: money.optional(),
    dailyCost: money.optional(),
  }).describe('Limits on work that nobody asked for.'),
  machines: section({
    offlineAfter: duration.prefault('30s'),
    inviteTime: duration.prefault('15m'),
    onDemand: named(pool, 'kinds of machine'),
  }).describe('When machines count as offline, and those that are started on demand.'),
  mcp: named(mcpServer, 'MCP servers').describe('MCP servers whose tools Workers get.'),
  peers: named(peer, 'peers').describe('Other agents that may ask it, and that its Workers may ask.'),
  web: webSettings.describe('What Workers may read on the web, and who answers their searches.'),
  prompts: section({
    router: prompt,
    worker: prompt,
    judge: prompt,
    guest: prompt,
    assistant: prompt,
    watchdog: prompt,
    review: prompt,
    channels: z.partialRecord(z.enum(CHANNEL_NAMES), prompt).default({}),
  }).describe('Text that is added to a shipped prompt, or replaces it.'),
  limits: section({
    workers: positive.max(1000).default(20),
    ticketTokens: positive.default(5_000_000),
    dailyTokens: positive.default(50_000_000),
    ticketCost: money.optional(),
    dailyCost: money.optional(),
    dailyReserve: z
      .number()
      .min(0)
      .max(1)
      .default(0.2)
      .describe("The last part of the day's budget, which is kept for those who have used less than an equal share."),
    jobTime: duration.prefault('2h'),
    previewTime: duration.prefault('8h'),
    checkIn: duration.prefault('10m'),
    ciRepairs: z.int().nonnegative().max(100).default(3),
  }).describe('Worker slots, budgets and times.'),
  models: section({
    window: positive
      .min(4000)
      .optional()
      .describe("By default the provider's or the catalogue's figure, else 128,000."),
    maxOutput: positive.optional(),
    idleTimeout: duration.prefault('2m'),
    profiles: named(profile, 'profiles'),
  }).describe('Context windows, time-outs and prices.'),
  watchdog: section({
    every: durationOrOff('1m'),
    patience: duration.prefault('30s'),
    ladder: z.array(z.enum(RUNGS)).default([...RUNGS]),
    announce: z.enum(['all', 'escalated']).default('all'),
    reviewSteps: positive.default(25),
  }).describe('How often it patrols, and which repairs it may make.'),
  retention: section({ transcripts: retained.prefault('30d'), history: retained.prefault('365d') }).describe(
    'How long transcripts and history are kept.',
  ),
};
