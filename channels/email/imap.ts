import { ImapFlow } from 'imapflow';
import type { Mailbox } from '../../domain/mail/accounts.js';
import { messageOf, Unavailable } from '../../domain/errors.js';
import { oneLine } from '../../domain/text.js';
import { type Bridge, withBridge } from '../../runtime/bridge.js';
import { namedSecret, type Environment } from '../../runtime/environment.js';
import { log } from '../../runtime/log.js';
import { targetOf } from '../../runtime/proxy.js';
import type { Connection } from '../common/connection.js';

const CONNECT_MS = 30_000;
/** IDLE is renewed this often, because a dead connection shows only when something is sent on it. */
const IDLE_MS = 240_000;
const REFUSED_LOGIN_RETRY_MS = 300_000;
const USUAL_PORTS: Record<string, number> = { 'imap:': 143, 'imaps:': 993, 'smtp:': 587, 'smtps:': 465 };

/** A password crosses the network only inside TLS. */
export function serverOptions(env: Environment, { address, user = address, password }: Mailbox, url: string) {
  const { protocol } = new URL(url);
  const secure = protocol.endsWith('s:');
  const { host, port } = targetOf(new URL(url), USUAL_PORTS[protocol]);
  const mustUpgrade = !secure && !['localhost', '127.0.0.1', '::1'].includes(host);
  return {
    host,
    port,
    secure,
    mustUpgrade,
    auth: { user, pass: namedSecret(env, password) },
  };
}

export const refusedLogin = ({ address, password }: Mailbox, host: string) =>
  new Unavailable(
    `${host} refused the login of ${address}; check its user and ${password} (many providers want an app password), then restart.`,
    REFUSED_LOGIN_RETRY_MS,
  );

export function inPlainWords(error: unknown, scheme: 'imap' | 'smtp'): string {
  const said = messageOf(error);
  return /wrong version number|packet length too long/.test(said)
    ? `that port does not begin with TLS, so write ${scheme}://host:port`
    : oneLine(said, 300);
}

async function logIn(
  { mustUpgrade, ...options }: ReturnType<typeof serverOptions>,
  bridge?: Bridge,
): Promise<ImapFlow> {
  const client = new ImapFlow({
    ...options,
    proxy: bridge?.url,
    doSTARTTLS: mustUpgrade || undefined,
    logger: false,
    connectionTimeout: CONNECT_MS,
    maxIdleTime: IDLE_MS,
    autoIdleDelay: 100,
  });
  // Whatever was waiting on the connection fails too, and says so.
  client.on('error', (error: Error) => log.debug({ problem: error.message }, 'Lost an IMAP connection'));
  try {
    await client.connect();
    return client;
  } catch (error) {
    client.close();
    throw error;
  }
}

async function openImap(env: Environment, mailbox: Mailbox): Promise<ImapFlow> {
  const options = serverOptions(env, mailbox, mailbox.imap);
  try {
    return await withBridge(options, (bridge) => logIn(options, bridge));
  } catch (error) {
    if ((error as { authenticationFailed?: boolean }).authenticationFailed) throw refusedLogin(mailbox, options.host);
    throw new Unavailable(
      `Cannot reach ${mailbox.imap} (${inPlainWords(error, 'imap')}); check "imap" for ${mailbox.address}, and the network.`,
    );
  }
}

export async function withImap<T>(
  env: Environment,
  mailbox: Mailbox,
  use: (client: ImapFlow) => Promise<T>,
): Promise<T> {
  const client = await openImap(env, mailbox);
  return use(client).finally(() => client.close());
}

/** The IDLE connection only hints that there is mail. The Listener finds the new messages from its cursor. */
export async function openIdle(env: Environment, mailbox: Mailbox, hint: () => Promise<void>): Promise<Connection> {
  const client = await openImap(env, mailbox);
  const closed = new Promise<void>((resolve) => client.once('close', resolve));
  const close = () => client.close();
  client.on('exists', () => {
    hint().catch((error: unknown) =>
      log.warn({ problem: messageOf(error) }, 'Could not pass on that there is mail; the next poll finds it'),
    );
  });
  try {
    await client.mailboxOpen('INBOX', { readOnly: true });
    await hint();
  } catch (error) {
    close();
    throw error;
  }
  return { closed, close };
}
