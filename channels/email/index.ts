import type { ChangeFeed } from '../../domain/changes.js';
import type { Mailbox } from '../../domain/mail/accounts.js';
import type { Environment } from '../../runtime/environment.js';
import { followChanges } from '../../runtime/follow-changes.js';
import type { Channel, Intake } from '../channel.js';
import { keepConnected } from '../common/connection.js';

const PREFIX = 'email/';

/** Keeps one IDLE connection for each mailbox that settings have at the moment. */
function followMailboxes(env: Environment, intake: Intake, feed: ChangeFeed): () => void {
  const watched = new Map<string, { name: string; close: () => void }>();

  function watch(mailbox: Mailbox) {
    const name = `email connection of ${mailbox.address}`;
    const hint = () => intake.defer(PREFIX + mailbox.address, [{}]);
    const close = keepConnected(name, intake, async () => (await import('./imap.js')).openIdle(env, mailbox, hint));
    return { name, close };
  }

  async function update(): Promise<void> {
    const wanted = new Map((await intake.settings()).mailboxes.map((mailbox) => [JSON.stringify(mailbox), mailbox]));
    for (const [key, { name, close }] of watched) {
      if (wanted.has(key)) continue;
      watched.delete(key);
      close();
      await intake.setHealth(name, null);
    }
    for (const [key, mailbox] of wanted) if (!watched.has(key)) watched.set(key, watch(mailbox));
  }

  const unfollow = followChanges(feed, {
    topics: ['settings'],
    failure: 'Could not see which mailboxes there are',
    update,
  });
  return () => {
    unfollow();
    for (const { close } of watched.values()) close();
  };
}

export function email(env: Environment): Channel {
  return {
    name: 'email',
    inUse: ({ mailboxes }) => mailboxes.length > 0,
    connectAccounts: (intake, feed) => followMailboxes(env, intake, feed),
    listening: {
      sources: ({ mailboxes }) => mailboxes.map(({ address }) => PREFIX + address),
      open: async (source, notes, intake) =>
        (await import('./listener.js')).openMailListener(env, source.slice(PREFIX.length), notes, intake),
    },
    send: async (thread, message) => (await import('./send.js')).sendMail(env, thread, message),
  };
}
