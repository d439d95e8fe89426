import { once } from 'node:events';
import { connect } from 'node:tls';
import { messageOf, Refusal } from '../domain/errors.js';
import { fromJoinToken, PINNED_NAME } from '../domain/machines/gateway.js';
import { LOCAL_MACHINE } from '../domain/machines/machines.js';
import type { Environment } from '../runtime/environment.js';
import { targetOf } from '../runtime/proxy.js';
import { readCredential, writeCredential } from '../runtime/tokens.js';
import { connectTo } from '../runtime/tunnel.js';
import { createServerLink, NotAdmitted } from './server-link.js';

const CONNECT_MS = 15_000;

/**
 * Fetches the gateway's certificate, and checks it against the token's pin. Nothing is sent on this connection: the
 * secret goes out only on the next, which trusts this certificate alone.
 */
async function pinnedCertificate(url: string, pin: string): Promise<string> {
  const socket = connect({
    socket: await connectTo(targetOf(new URL(url))),
    servername: PINNED_NAME,
    rejectUnauthorized: false,
  });
  try {
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(CONNECT_MS) });
    const certificate = socket.getPeerX509Certificate();
    if (certificate?.fingerprint256.replaceAll(':', '') === pin) return certificate.toString();
    throw new Refusal(
      `What answers at ${url} is not the gateway that made this token; check the address, and any proxy on the way.`,
    );
  } finally {
    socket.destroy();
  }
}

/** Trades a join token for this machine's credential, once. False if that was done before. */
export async function join(env: Environment, token: string): Promise<boolean> {
  const known = readCredential(env);
  if (known?.joinedWith === token) return false;
  if (known?.name === LOCAL_MACHINE) {
    throw new Refusal(
      `${env.SUPER_AGENT_HOME} is a server's home; set SUPER_AGENT_HOME to another folder for this machine.`,
    );
  }
  const { url: advertised, pin, secret } = fromJoinToken(token);
  const url = env.SUPER_AGENT_GATEWAY_URL ?? advertised;
  try {
    const certificate = pin && (await pinnedCertificate(url, pin));
    const granted = await createServerLink({ url, certificate, token: secret }).join();
    writeCredential(env, { ...granted, url, certificate, joinedWith: token });
    return true;
  } catch (error) {
    if (error instanceof NotAdmitted)
      throw new Refusal('That join token is used or has expired; get another with "super-agent machine add".');
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      `Cannot reach the gateway at ${url} (${messageOf(error)}); check SUPER_AGENT_GATEWAY_HOST and SUPER_AGENT_GATEWAY_URL on the server.`,
    );
  }
}
