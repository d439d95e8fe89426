/**
 * The listeners for Slack. A conversation's listener takes in its events, and the workspace's has every conversation
 * of its space catch up on what was missed.
 */
import { z } from 'zod';
import { SpaceStuck } from '../../domain/spaces/spaces.js';
import { HOUR_MS } from '../../domain/time.js';
import type { Listener, ListenerIntake } from '../channel.js';
import { orElse } from '../common/or-else.js';
import { addressOf, conversationOf } from './address.js';
import { SlackApi } from './api.js';
import { type Arrival, sourceOf, type Spoken, WORKSPACE } from './arrivals.js';
import { hearButton, type SlackContext, hearMessage, slackMessage } from './hear.js';

/** The Events API gives no sign that anything was missed, so a catch-up also runs at this interval. */
const CATCH_UP_EVERY_MS = HOUR_MS;
const OVERLAP_MS = 60_000;
const MAX_THREADS = 50;

interface Notes {
  /** When listening began. Older messages are not taken in. */
  began?: number;
  caughtUpAt?: number;
  due?: boolean;
  /** The space's conversations at the last catch-up. Before there were spaces this was not noted, and it had them all. */
  own?: string[];
  /** The conversations that have passed to another space, with the time from which that must still catch up on them. */
  passed?: Record<string, number>;
}

type Context = SlackContext & { intake: ListenerIntake };

const listedConversations = z.array(z.object({ id: z.string(), user: z.string().optional() }));

/** A catch-up finds messages of other spaces too, and an arrival may have waited since before there were any. */
async function hear(context: Context, arrival: Spoken): Promise<void> {
  const { api, intake, conversation } = context;
  const address = await addressOf(api, conversation, arrival);
  if (!address || !(await intake.keeps(sourceOf(conversation), arrival, address))) return;
  await (arrival.type === 'button' ? hearButton(context, arrival) : hearMessage(context, arrival.message));
}

/** Each thread is an arrival of its own, so that a rate limit in the middle does not start it all again. */
async function catchUp(context: Context, since: number, root?: string): Promise<void> {
  const { api, intake, conversation: channel } = context;
  const oldest = (since / 1000).toFixed(6);
  const listed = await api
    .list(root ? 'conversations.replies' : 'conversations.history', 'messages', { channel, oldest, ts: root })
    .catch(orElse([]));
  const messages = listed
    .flatMap((raw) => slackMessage.safeParse(raw).data ?? [])
    .filter(({ ts }) => Number(ts) >= Number(oldest));
  // A space that does not take its message holds up no other's. The whole catch-up is then tried again.
  let stuck: SpaceStuck | undefined;
  for (const message of messages.sort((a, b) => Number(a.ts) - Number(b.ts))) {
    await hear(context, { type: 'message', message }).catch((error: unknown) => {
      if (!(error instanceof SpaceStuck)) throw error;
      stuck = error;
    });
  }
  if (stuck) throw stuck;
  if (root) return;

  const known = (await intake.activeThreadKeys('slack', `${channel}/`, MAX_THREADS)).map((key) =>
    key.slice(channel.length + 1),
  );
  const roots = new Set([...known, ...messages.flatMap(({ ts, reply_count: replies }) => (replies && ts) || [])]);
  if (roots.size > 0)
    await intake.defer(
      sourceOf(channel),
      [...roots].map((each): Arrival => ({ type: 'catchUp', since, root: each })),
    );
}

/** A conversation's new space does not know since when messages were missed, so its last one says that. */
async function catchUpConversations(api: SlackApi, intake: ListenerIntake, notes: Notes, since: number): Promise<void> {
  const types = 'public_channel,private_channel,im';
  const listed = await api.list('users.conversations', 'channels', { types, exclude_archived: true });
  const had = notes.own && new Set(notes.own);
  const own: string[] = [];
  const lost: { id: string; user?: string; since: number }[] = [];
  for (const { id, user } of listedConversations.parse(listed)) {
    const missedSince = notes.passed?.[id] ?? since;
    if (await intake.listensTo(conversationOf(id, user))) {
      await intake.defer(sourceOf(id), [{ type: 'catchUp', since: missedSince } satisfies Arrival]);
      own.push(id);
    } else if (!had || had.has(id) || notes.passed?.[id]) lost.push({ id, user, since: missedSince });
  }
  const isTaken = await Promise.all(
    lost.map(({ id, user, since }) =>
      intake.handOn(sourceOf(id), { type: 'catchUp', since } satisfies Arrival, conversationOf(id, user)),
    ),
  );
  const passed = lost.filter((_, index) => !isTaken[index]).map(({ id, since }) => [id, since] as const);
  Object.assign(notes, { own, passed: Object.fromEntries(passed) });
}

function workspaceListener(api: SlackApi, notes: Notes, intake: ListenerIntake): Listener {
  return {
    notes,
    take: () => Promise.resolve(void (notes.due = true)),
    async poll() {
      const now = Date.now();
      if (notes.began === undefined) notes.own = [];
      const began = (notes.began ??= now);
      const last = notes.caughtUpAt ?? began;
      await api.self();
      if (!notes.due && now - last < CATCH_UP_EVERY_MS) return last + CATCH_UP_EVERY_MS - now;
      await catchUpConversations(api, intake, notes, Math.max(began, last - OVERLAP_MS));
      Object.assign(notes, { caughtUpAt: now, due: false });
      return CATCH_UP_EVERY_MS;
    },
  };
}

export async function openSlackListener(
  api: SlackApi,
  source: string,
  notes: unknown,
  intake: ListenerIntake,
): Promise<Listener> {
  if (source === WORKSPACE) return workspaceListener(api, notes ?? {}, intake);
  const context = { api, intake, settings: await intake.settings(), conversation: source.slice(sourceOf('').length) };
  return {
    notes: {},
    take(given) {
      const arrival = given as Arrival;
      if (arrival.type === 'catchUp') return catchUp(context, arrival.since ?? Date.now(), arrival.root);
      return hear(context, arrival);
    },
    poll: () => Promise.resolve(null),
  };
}
