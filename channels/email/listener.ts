/** Reads an inbox from a cursor. Nothing in it is changed, so its owner's mail stays unread. */
import type { ImapFlow } from 'imapflow';
import { messageOf, Refusal, Unavailable } from '../../domain/errors.js';
import { DAY_MS } from '../../domain/time.js';
import type { Environment } from '../../runtime/environment.js';
import type { Intake, Listener } from '../channel.js';
import { digest } from '../common/digest.js';
import { recordUnreadable } from '../common/unreadable.js';
import { hearMail, type Inbox, chatOwnerOf } from './hear.js';
import { withImap } from './imap.js';
import { verifySmtp } from './smtp.js';

/** The inbox is also polled this often, in case IMAP's IDLE has stopped reporting. */
const POLL_MS = 300_000;
const MAX_PER_ROUND = 50;
/** Providers accept mails of about 35 MB. Only the start of a larger mail is read. */
const MAX_MAIL_BYTES = 40 * 1024 * 1024;

interface Notes {
  /** The last UID that was read, which means something only under this UIDVALIDITY. */
  cursor?: { validity: string; uid: number };
  /** Nothing that arrived earlier is taken in. */
  began?: number;
  lastAt?: number;
  asked: Inbox['asked'];
}

/**
 * Returns the cursor. If the server has renumbered the inbox, it is reset by date, and the mails' keys keep known ones
 * from being taken twice.
 */
async function cursorFor(client: ImapFlow, notes: Notes): Promise<NonNullable<Notes['cursor']>> {
  const { uidValidity, uidNext } = await client.mailboxOpen('INBOX', { readOnly: true });
  const validity = String(uidValidity);
  if (notes.cursor?.validity === validity) return notes.cursor;
  const again = notes.cursor
    ? await client.search({ since: new Date((notes.lastAt ?? notes.began ?? Date.now()) - 2 * DAY_MS) }, { uid: true })
    : [];
  if (!again) throw new Unavailable('The mail server did not answer a search.');
  notes.began ??= Math.floor(Date.now() / 1000) * 1000;
  return (notes.cursor = { validity, uid: again.reduce((least, uid) => Math.min(least, uid), uidNext) - 1 });
}

async function readNew(client: ImapFlow, inbox: Inbox, notes: Notes): Promise<number> {
  const { intake, settings, mailbox } = inbox;
  const cursor = await cursorFor(client, notes);
  const found = await client.search({ uid: `${cursor.uid + 1}:*` }, { uid: true });
  // That range holds the newest message even if its UID is lower.
  const fresh = (found || []).filter((uid) => uid > cursor.uid).sort((a, b) => a - b);

  for (const uid of fresh.slice(0, MAX_PER_ROUND)) {
    const message = await client.fetchOne(
      String(uid),
      { source: { maxLength: MAX_MAIL_BYTES }, internalDate: true },
      { uid: true },
    );
    if (!client.usable) throw new Unavailable('The connection to the mail server was lost.');
    const at = new Date((message && message.internalDate) || Date.now()).getTime();
    if (message && message.source && at >= (notes.began ?? 0)) {
      const { source } = message;
      await hearMail(inbox, source, at).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        return recordUnreadable(
          intake,
          'email',
          `${mailbox.address}/${digest(source)}`,
          `Mail ${uid} of ${mailbox.address}: ${error.message}`,
          chatOwnerOf(settings, mailbox),
        );
      });
      notes.lastAt = Math.min(at, Date.now());
    }
    cursor.uid = uid;
  }
  return fresh.length > MAX_PER_ROUND ? 1 : POLL_MS;
}

export async function openMailListener(
  env: Environment,
  address: string,
  stored: unknown,
  intake: Intake,
): Promise<Listener> {
  const settings = await intake.settings();
  const mailbox = settings.mailboxes.find((each) => each.address === address);
  const notes = (mailbox && (stored as Notes | null)) ?? { asked: {} };
  return {
    notes,
    take: () => Promise.resolve(),
    async poll() {
      if (!mailbox) return null;
      const waitMs = await withImap(env, mailbox, (client) =>
        readNew(client, { intake, settings, mailbox, asked: notes.asked }, notes),
      );
      if (waitMs === POLL_MS)
        await verifySmtp(env, mailbox).catch((error: unknown) => {
          throw new Unavailable(messageOf(error), POLL_MS);
        });
      return waitMs;
    },
  };
}
