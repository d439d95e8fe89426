/**
 * The listeners for Slack. A conversation's listener takes in its events, and the workspace's has every conversation
 * catch up on what was missed.
 */
import { z } from 'zod';
import { HOUR_MS } from '../../domain/time.js';
import type { Intake, Listener } from '../channel.js';
import { orElse } from '../common/or-else.js';
import { SlackApi } from './api.js';
import { type Arrival, WORKSPACE } from './events.js';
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
}

/** Each thread is an arrival of its own, so that a rate limit in the middle does not start it all again. */
async function catchUp(context: SlackContext, since: number, root?: string): Promise<void> {
  const { api, intake, conversation: channel } = context;
  const oldest = (since / 1000).toFixed(6);
  const listed = await api
    .list(root ? 'conversations.replies' : 'conversations.history', 'messages', { channel, oldest, ts: root })
    .catch(orElse([]));
  const messages = listed
    .flatMap((raw) => slackMessage.safeParse(raw).data ?? [])
    .filter(({ ts }) => Number(ts) >= Number(oldest));
  for (const message of messages.sort((a, b) => Number(a.ts) - Number(b.ts))) await hearMessage(context, message);
  if (root) return;

  const known = (await intake.activeThreadKeys('slack', `${channel}/`, MAX_THREADS)).map((key) =>
    key.slice(channel.length + 1),
  );
  const roots = new Set([...known, ...messages.flatMap(({ ts, reply_count: replies }) => (replies && ts) || [])]);
  if (roots.size > 0)
    await intake.defer(
      `slack/${channel}`,
      [...roots].map((each): Arrival => ({ type: 'catchUp', since, root: each })),
    );
}

function workspaceListener(api: SlackApi, notes: Notes, intake: Intake): Listener {
  return {
    notes,
    take: () => Promise.resolve(void (notes.due = true)),
    async poll() {
      const now = Date.now();
      const began = (notes.began ??= now);
      const last = notes.caughtUpAt ?? began;
      await api.self();
      if (!notes.due && now - last < CATCH_UP_EVERY_MS) return last + CATCH_UP_EVERY_MS - now;
      const conversations = await api.list('users.conversations', 'channels', {
        types: 'public_channel,private_channel,im',
        exclude_archived: true,
      });
      const arrival: Arrival = { type: 'catchUp', since: Math.max(began, last - OVERLAP_MS) };
      for (const { id } of z.array(z.object({ id: z.string() })).parse(conversations))
        await intake.defer(`slack/${id}`, [arrival]);
      Object.assign(notes, { caughtUpAt: now, due: false });
      return CATCH_UP_EVERY_MS;
    },
  };
}

export async function openSlackListener(
  api: SlackApi,
  source: string,
  notes: unknown,
  intake: Intake,
): Promise<Listener> {
  if (source === WORKSPACE) return workspaceListener(api, notes ?? {}, intake);
  const context = { api, intake, settings: await intake.settings(), conversation: source.slice('slack/'.length) };
  return {
    notes: {},
    take(given) {
      const arrival = given as Arrival;
      if (arrival.type === 'catchUp') return catchUp(context, arrival.since ?? Date.now(), arrival.root);
      return arrival.type === 'button' ? hearButton(context, arrival) : hearMessage(context, arrival.message);
    },
    poll: () => Promise.resolve(null),
  };
}
