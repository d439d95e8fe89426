import type { Mailbox } from '../../domain/mail/accounts.js';
import { ok, type Verdict, warning } from '../../domain/operations/diagnosis.js';
import type { Environment } from '../../runtime/environment.js';
import { withImap } from './imap.js';
import { verifySmtp } from './smtp.js';

/** The inbox is opened read-only, so no mail is marked as seen. None is fetched or sent. */
export async function diagnoseMailbox(env: Environment, mailbox: Mailbox): Promise<Verdict> {
  const hasSent = await withImap(env, mailbox, async (client) => {
    await client.mailboxOpen('INBOX', { readOnly: true });
    return (await client.list()).some(({ specialUse }) => specialUse === '\\Sent');
  });
  await verifySmtp(env, mailbox);
  const works = 'IMAP and SMTP take the login, and the inbox opens.';
  if (!mailbox.owner && !mailbox.trust)
    return warning(`${works} But without "trust" in its settings no mail counts as a request; see docs/email.md.`);
  return hasSent ? ok(works) : warning(`${works} But a crash may send a mail twice; create a folder named Sent.`);
}
