/**
 * Git cannot pin the gateway's certificate as the daemon does. So for each git command, the daemon opens a loopback
 * port and relays git's requests to the gateway.
 */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../domain/errors.js';
import { HOST_HEADER, REPOSITORY_HEADER } from '../../domain/machines/gateway.js';
import type { Remote } from '../../domain/forge/remotes.js';
import { log } from '../../runtime/log.js';
import type { CallContext } from '../call-context.js';
import { PLAIN_GIT } from '../repository/git.js';

/** `use` gets the environment in which git knows the forge as the remote "forge". */
export async function withForge<T>(
  context: CallContext,
  call: string,
  { host, name }: Remote,
  use: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  // Any user of this machine can reach the port, so git must present a one-time token.
  const authorization = `Bearer ${randomBytes(24).toString('hex')}`;
  const repoHeaders = { [REPOSITORY_HEADER]: name, ...(host && { [HOST_HEADER]: host }) };
  const relay = createServer({ requestTimeout: 0 }, (request, response) => {
    if (request.headers.authorization !== authorization) return void response.writeHead(403).end();
    context
      .relayGit(
        call,
        { method: request.method, url: request.url, headers: { ...request.headers, ...repoHeaders } },
        request,
      )
      .then((answer) =>
        pipeline(
          answer,
          response.writeHead(answer.statusCode!, { 'content-type': answer.headers['content-type'] ?? 'text/plain' }),
        ),
      )
      .catch((error: unknown) => {
        log.warn({ call, problem: messageOf(error) }, 'Lost the gateway in a transfer');
        response.destroy();
      });
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');

  const config = Object.entries({
    'remote.forge.url': `http://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    'http.extraHeader': `Authorization: ${authorization}`,
    'http.proxy': '',
    // A transfer may take an hour, so git detects a stalled one by its speed and not by a time limit.
    'http.lowSpeedLimit': '1',
    'http.lowSpeedTime': '300',
  });
  const variables = config.flatMap(
    ([key, value], index) =>
      [
        [`GIT_CONFIG_KEY_${index}`, key],
        [`GIT_CONFIG_VALUE_${index}`, value],
      ] as const,
  );
  try {
    return await use({ ...PLAIN_GIT, GIT_CONFIG_COUNT: String(config.length), ...Object.fromEntries(variables) });
  } finally {
    relay.close().closeAllConnections();
  }
}
