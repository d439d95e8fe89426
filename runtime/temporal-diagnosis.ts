/**
 * Finds out why Temporal turns a connection down. gRPC reports every fault of TLS as "unavailable", like a server that
 * is still starting, so this makes a handshake of its own.
 */
import { once } from 'node:events';
import { isIP } from 'node:net';
import { checkServerIdentity, connect } from 'node:tls';
import { hasCode, messageOf } from '../domain/errors.js';
import type { Target } from './proxy.js';
import type { Security, Tls } from './temporal-security.js';
import { PEM_VARIABLES } from './temporal-variables.js';
import { connectTo } from './tunnel.js';

const HANDSHAKE_MS = 5000;
/** The first words of an HTTP/2 client, with an empty SETTINGS frame. */
const GREETING = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0';
const STATUS = { denied: 7, unauthenticated: 16 };

const SET_CLIENT = `set ${PEM_VARIABLES.certificate[0]} and ${PEM_VARIABLES.key[0]}`;

interface Handshake {
  /** Whether this side has completed it. In TLS 1.3, the server checks the client's certificate only afterwards. */
  isComplete: boolean;
  /** Why this side does not trust the server's certificate. */
  distrust?: string;
  /** What ended the connection before the server had answered the greeting. */
  failure?: unknown;
}

async function shakeHands(target: Target, tls: Tls | undefined): Promise<Handshake> {
  const name = tls?.serverName ?? target.host;
  const socket = connect({
    socket: await connectTo(target),
    servername: isIP(name) ? undefined : name,
    checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
    ALPNProtocols: ['h2'],
    ca: tls?.authority?.text,
    cert: tls?.client?.certificate.text,
    key: tls?.client?.key.text,
  }).on('end', () => socket.destroy(new Error('closed')));
  const signal = AbortSignal.timeout(HANDSHAKE_MS);
  let isComplete = false;
  try {
    await once(socket, 'secureConnect', { signal });
    isComplete = true;
    socket.write(GREETING);
    await once(socket, 'data', { signal });
    return { isComplete };
  } catch (failure) {
    // Node types this as an Error, but it holds the error's code, or null.
    return { isComplete, failure, distrust: (socket.authorizationError as unknown as string | null) ?? undefined };
  } finally {
    socket.destroy();
  }
}

const isAlert = (failure: unknown) => /alert/i.test(messageOf(failure));

function ofDistrust({ distrust, failure }: Handshake, { authority }: Tls): string {
  if (distrust === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return `has a certificate for another name (${messageOf(failure).replace(/^.*altnames: /, '')}); set TEMPORAL_TLS_SERVER_NAME to a name in it, or correct TEMPORAL_ADDRESS`;
  if (distrust === 'CERT_HAS_EXPIRED' || distrust === 'CERT_NOT_YET_VALID')
    return `has a certificate that is out of date (${messageOf(failure)}); have it renewed, or check this machine's clock and TEMPORAL_ADDRESS`;
  const remedy = `set ${authority?.variable ?? PEM_VARIABLES.authority[0]} to the certificate of the authority that signed it`;
  return `has a certificate that is not trusted (${messageOf(failure)}); ${remedy}`;
}

function ofHandshake(handshake: Handshake, tls: Tls | undefined): string | undefined {
  const { isComplete, distrust, failure } = handshake;
  if (!tls) return isComplete || distrust || isAlert(failure) ? 'speaks TLS; set TEMPORAL_TLS=true' : undefined;
  if (distrust) return ofDistrust(handshake, tls);
  if (hasCode(failure, 'ERR_SSL_WRONG_VERSION_NUMBER', 'ERR_SSL_PACKET_LENGTH_TOO_LONG'))
    return `does not speak TLS, which ${tls.variable} turns on; set TEMPORAL_TLS=false, or correct TEMPORAL_ADDRESS`;
  if (/no application protocol/.test(messageOf(failure)))
    return 'does not speak HTTP/2; have the proxy before it pass gRPC through, or correct TEMPORAL_ADDRESS';
  // Some servers refuse a certificate with an alert, and others just close the connection.
  if (!failure || hasCode(failure, 'ABORT_ERR') || !(isComplete || isAlert(failure))) return undefined;
  return tls.client
    ? `ends the connection when it is shown the certificate in ${tls.client.certificate.variable}; give one from an authority that it trusts`
    : `ends the connection, as it does if it wants a client certificate; ${SET_CLIENT}`;
}

/**
 * Says what is wrong with TLS, in words that follow "Temporal at …". Undefined if nothing is, or if waiting may help.
 * Rejects if nothing listens there.
 */
export async function faultOfTls(target: Target, { tls }: Security): Promise<string | undefined> {
  return ofHandshake(await shakeHands(target, tls), tls);
}

/** The same for a call that Temporal has answered with a refusal. */
export function faultOfLogin(error: unknown, { apiKey, tls }: Security, namespace: string): string | undefined {
  const { code } = error as { code?: unknown };
  if (code !== STATUS.denied && code !== STATUS.unauthenticated) return undefined;
  const rights = `and may use the namespace "${namespace}" (TEMPORAL_NAMESPACE)`;
  if (apiKey) return `refuses the key in TEMPORAL_API_KEY; check that it is right, has not expired, ${rights}`;
  if (!tls?.client) return `wants a login; set TEMPORAL_API_KEY, or ${SET_CLIENT}`;
  return `does not let the certificate in ${tls.client.certificate.variable} in; set TEMPORAL_API_KEY too, or check that the certificate is enough ${rights}`;
}
