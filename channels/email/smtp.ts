import { createTransport } from 'nodemailer';
import type { Mailbox } from '../../domain/mail/accounts.js';
import { hasCode, Refusal, Unavailable } from '../../domain/errors.js';
import { type Bridge, withBridge } from '../../runtime/bridge.js';
import type { Environment } from '../../runtime/environment.js';
import { inPlainWords, refusedLogin, serverOptions } from './imap.js';

const TIMEOUT_MS = 30_000;

/** The mailboxes whose SMTP login has worked once in this process. */
const verified = new Set<string>();

async function withSmtp<T>(
  env: Environment,
  mailbox: Mailbox,
  use: (transport: ReturnType<typeof transportFor>) => Promise<T>,
): Promise<T> {
  const server = serverOptions(env, mailbox, mailbox.smtp);
  return withBridge(server, (bridge) => use(transportFor(server, bridge))).catch((error: unknown) => {
    const { responseCode = 0 } = error as { responseCode?: number };
    const said = inPlainWords(error, 'smtp');
    if (hasCode(error, 'EAUTH') && responseCode >= 500) throw refusedLogin(mailbox, mailbox.smtp);
    if (hasCode(error, 'EENVELOPE', 'EMESSAGE') && responseCode >= 500)
      throw new Refusal(`the mail server refused it (${said})`);
    throw new Unavailable(
      `${mailbox.smtp} does not take mail now (${said}); if that lasts, check "smtp" for ${mailbox.address}.`,
    );
  });
}

function transportFor({ mustUpgrade, ...options }: ReturnType<typeof serverOptions>, bridge?: Bridge) {
  // As a literal argument, "proxy" would select the overload whose results have no types.
  const settings = {
    ...options,
    proxy: bridge?.url,
    requireTLS: mustUpgrade,
    connectionTimeout: TIMEOUT_MS,
    socketTimeout: TIMEOUT_MS,
  };
  return createTransport(settings);
}

/** Tries the SMTP login, so that a mistake shows before there is a mail to send. */
export async function verifySmtp(env: Environment, mailbox: Mailbox): Promise<void> {
  if (!verified.has(JSON.stringify(mailbox))) await withSmtp(env, mailbox, (transport) => transport.verify());
  verified.add(JSON.stringify(mailbox));
}

export async function submit(env: Environment, mailbox: Mailbox, to: string[], raw: Buffer): Promise<void> {
  const { rejected } = await withSmtp(env, mailbox, (transport) =>
    transport.sendMail({ envelope: { from: mailbox.address, to }, raw }),
  );
  if (rejected.length > 0) throw new Refusal(`the mail server refused ${rejected.join(', ')}; the others have it`);
}
