import type { ChangeFeed } from '../../domain/changes.js';
import type { Mailbox } from '../../domain/mail/accounts.js';
import type { Environment } from '../../runtime/environment.js';
import { followChanges } from '../../runtime/follow-changes.js';
import type { Channel, Intake } from '../channel.js';
import { keepConnected } from '../common/connection.js';

const PREFIX = 'email/';

/** Keeps one IDLE connection for each mailbox that settings have at the moment. */
function followMailboxes(env: Environment, intake: Intake, feed: ChangeFeed): () => void {
  const stops = new Map<string, () => Promise<void>>();

  function watch(mailbox: Mailbox): () => Promise<void> {
    const name = `email connection of ${mailbox.address}`;
    const hint = () => intake.defer(PREFIX + mailbox.address, [{}]);
    const stop = keepConnected(name, intake, async () => (await import('./imap.js')).openIdle(env, mailbox, hint));
    return () => {
      stop();
      return intake.setHealth(name, null);
    };
  }

  async function update(): Promise<void> {
    const wanted = new Map((await intake.settings()).mailboxes.map((mailbox) => [JSON.stringify(mailbox), mailbox]));
    for (const [key, stop] of stops) if (!wanted.has(key) && stops.delete(key)) await stop();
    for (const [key, mailbox] of wanted) if (!stops.has(key)) stops.set(key, watch(mailbox));
  }

  // The connections end with the process.
  return followChanges(feed, { topics: ['settings'], failure: 'Could not see which mailboxes there are', update });
}

export function email(env: Environment): Channel {
  return {
    name: 'email',
    inUse: ({ mailboxes }) => mailboxes.length > 0,
    connect: (intake, feed) => followMailboxes(env, intake, feed),
    listening: {
      sources: ({ mailboxes }) => mailboxes.map(({ address }) => PREFIX + address),
      open: async (source, notes, intake) =>
        (await import('./listener.js')).openMailListener(env, source.slice(PREFIX.length), notes, intake),
    },
    send: async (thread, message) => (await import('./send.js')).sendMail(env, thread, message),
  };
}
