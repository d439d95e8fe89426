import { join, relative } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { partsOf } from '../../cli/parts.js';
import { Refusal } from '../../domain/errors.js';
import { redactor } from '../../domain/secrets.js';
import { parseEnvironment } from '../../runtime/environment.js';
import { openClient } from '../../runtime/temporal-client.js';
import { securityOf } from '../../runtime/temporal-security.js';
import { serverSecrets } from '../../runtime/tokens.js';
import { certificate } from '../support/certificate.js';
import { scratch } from '../support/files.js';
import { leaseNamespace } from '../support/shared.js';
import { asCloud, startFront } from '../support/temporal-front.js';

const KEY = 'the-key-to-temporal';
const lease = await leaseNamespace();
const { TEMPORAL_ADDRESS: plain, TEMPORAL_NAMESPACE } = lease.env;

const authority = await certificate({ authority: 'Ours' });
const [server, client, expired, stranger] = await Promise.all([
  certificate({ signer: authority }),
  certificate({ signer: authority }),
  certificate({ signer: authority, until: '2021-01-01' }),
  certificate(),
]);
const refusal = asCloud(KEY, TEMPORAL_NAMESPACE);
const fronts = {
  keyed: await startFront(plain, { tls: server, refusal }),
  mutual: await startFront(plain, {
    tls: { ...server, ca: authority.cert, requestCert: true, rejectUnauthorized: true },
  }),
  expired: await startFront(plain, { tls: expired }),
  keyedPlain: await startFront(plain, { refusal }),
};
afterAll(async () => {
  for (const front of Object.values(fronts)) front.close();
  await lease.release();
});

const trusting = { TEMPORAL_TLS_SERVER_CA_CERT_PATH: authority.certFile };
const keyed = { TEMPORAL_ADDRESS: fronts.keyed.address, TEMPORAL_API_KEY: KEY, ...trusting };
const mutual = { TEMPORAL_ADDRESS: fronts.mutual.address, ...trusting };
const showing = ({ certFile }: typeof client, { keyFile }: typeof client) => ({
  ...mutual,
  TEMPORAL_TLS_CLIENT_CERT_PATH: certFile,
  TEMPORAL_TLS_CLIENT_KEY_PATH: keyFile,
});
const asText = (spell: (pem: string) => string) => ({
  TEMPORAL_ADDRESS: fronts.mutual.address,
  TEMPORAL_TLS_SERVER_CA_CERT_DATA: spell(authority.cert),
  TEMPORAL_TLS_CLIENT_CERT_DATA: spell(client.cert),
  TEMPORAL_TLS_CLIENT_KEY_DATA: spell(client.key),
});
const both = join(scratch({ 'both.pem': `\uFEFF${client.key}\n${client.cert}`.replaceAll('\n', '\r\n') }), 'both.pem');

type Given = Record<string, string | undefined>;
const environment = (given: Given) =>
  parseEnvironment({ TEMPORAL_NAMESPACE, SUPER_AGENT_HOME: scratch(), ...(given as Record<string, string>) });

test.each<[string, Given]>([
  ['an API key', keyed],
  ['a key where TLS is turned off', { ...keyed, TEMPORAL_ADDRESS: fronts.keyedPlain.address, TEMPORAL_TLS: 'False' }],
  ["another of the server's names", { ...keyed, TEMPORAL_TLS_SERVER_NAME: 'temporal.example.test' }],
  ['a client certificate', showing(client, client)],
  [
    'one file from Windows with the certificate and its key',
    { ...mutual, TEMPORAL_TLS_CERT: both, TEMPORAL_TLS_KEY: both },
  ],
  ['PEM as text', asText((pem) => pem)],
  ['PEM with \\n for its line ends', asText((pem) => pem.replaceAll('\n', '\\n'))],
  ['PEM whose lines a form has joined', asText((pem) => pem.replaceAll('\n', ' '))],
  ['PEM in base64', asText(btoa)],
])('Temporal is reached with %s', async (_, given) => {
  const temporal = await openClient(environment(given));
  expect((await temporal.workflow.count()).count).toBe(0);
  await temporal.connection.close();
});

test.each<[string, Given, RegExp]>([
  ['a wrong key', { ...keyed, TEMPORAL_API_KEY: `${KEY}x` }, /refuses the key in TEMPORAL_API_KEY/],
  ['no key', { ...keyed, TEMPORAL_API_KEY: undefined }, /wants a login; set TEMPORAL_API_KEY/],
  ['a key with its scheme', { ...keyed, TEMPORAL_API_KEY: `Bearer ${KEY}` }, /^TEMPORAL_API_KEY has a space/],
  ["another's namespace", { ...keyed, TEMPORAL_NAMESPACE: 'other' }, /"other" \(TEMPORAL_NAMESPACE\)/],
  [
    'an unknown authority',
    { ...keyed, TEMPORAL_TLS_SERVER_CA_CERT_PATH: undefined },
    /not trusted .* set TEMPORAL_TLS_SERVER_CA_CERT_PATH/,
  ],
  [
    'the wrong authority',
    { TEMPORAL_ADDRESS: fronts.keyed.address, TEMPORAL_TLS_CA: stranger.certFile },
    /not trusted .* set TEMPORAL_TLS_CA /,
  ],
  [
    'the wrong name',
    { ...keyed, TEMPORAL_TLS_SERVER_NAME: 'other.test' },
    /another name \(DNS:localhost.*TEMPORAL_TLS_SERVER_NAME/,
  ],
  [
    "the server's expired certificate",
    { ...keyed, TEMPORAL_ADDRESS: fronts.expired.address },
    /certificate has expired.*TEMPORAL_ADDRESS/,
  ],
  ['no client certificate', mutual, /wants a client certificate; set TEMPORAL_TLS_CLIENT_CERT_PATH/],
  [
    "a stranger's certificate",
    showing(stranger, stranger),
    /TEMPORAL_TLS_CLIENT_CERT_PATH; give one from an authority/,
  ],
  ['an expired certificate', showing(expired, expired), /TEMPORAL_TLS_CLIENT_CERT_PATH expired on Jan +1 .* 2021/],
  [
    "another certificate's key",
    showing(client, server),
    /TEMPORAL_TLS_CLIENT_KEY_PATH does not match .* TEMPORAL_TLS_CLIENT_CERT_PATH/,
  ],
  ['a certificate alone', { ...mutual, TEMPORAL_TLS_CERT: client.certFile }, /^TEMPORAL_TLS_CERT needs its key/],
  ['a missing file', { ...keyed, TEMPORAL_TLS_KEY: '/no/such.pem' }, /TEMPORAL_TLS_KEY names does not exist/],
  ['a folder', { ...keyed, TEMPORAL_TLS_KEY: scratch() }, /^TEMPORAL_TLS_KEY must name a PEM file/],
  [
    'a key for a certificate',
    { ...keyed, TEMPORAL_TLS_CERT: client.keyFile },
    /^TEMPORAL_TLS_CERT gives no certificate/,
  ],
  [
    'half a key',
    { ...keyed, TEMPORAL_TLS_KEY_DATA: client.key.slice(0, 99) },
    /^TEMPORAL_TLS_KEY_DATA gives no private key/,
  ],
  ['a path and text', { ...asText(btoa), ...trusting }, /CA_CERT_PATH or .*CA_CERT_DATA, not both/],
  ['a switch that is neither', { ...keyed, TEMPORAL_TLS: 'maybe' }, /^TEMPORAL_TLS must be true or false/],
  [
    'TLS against plain text',
    { TEMPORAL_ADDRESS: plain, TEMPORAL_API_KEY: KEY },
    /not speak TLS, which TEMPORAL_API_KEY turns on/,
  ],
  ['plain text against TLS', { TEMPORAL_ADDRESS: fronts.mutual.address }, /speaks TLS; set TEMPORAL_TLS=true/],
])('%s is refused for good, with the cause and the variable', async (_, given, cause) => {
  const error = await openClient(environment(given)).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(Refusal);
  expect((error as Error).message).toMatch(cause);
  expect((error as Error).message).not.toMatch(`${KEY}|-----`);
});

test('a Temporal that is not there yet is waited for', async () => {
  const gone = await startFront(plain, { tls: server });
  gone.close();
  const error = await openClient(environment({ ...keyed, TEMPORAL_ADDRESS: gone.address })).catch((e: unknown) => e);
  expect(error).not.toBeInstanceOf(Refusal);
  expect(error).toMatchObject({ code: 'ECONNREFUSED' });
});

test("the embedded Temporal is reached without another program's variables, however wrong they are", () => {
  const others = { TEMPORAL_API_KEY: 'two words', TEMPORAL_TLS: 'maybe', TEMPORAL_TLS_CERT: '/no/such.pem' };
  expect(securityOf(environment(others))).toEqual({});
});

test('only the parts that reach Temporal get the secrets, with paths that hold in any folder, and they redact them', () => {
  const TEMPORAL_TLS_CA = relative(process.cwd(), authority.certFile);
  const env = environment({ ...asText(btoa), TEMPORAL_API_KEY: KEY, TEMPORAL_TLS_CA });
  const parts = partsOf({ env, workspaces: [], sandboxOff: true, temporalCli: 'temporal', mark: {} });
  const told = parts.filter((part) => Object.keys(part.env).some((name) => /^TEMPORAL_(API|TLS)/.test(name)));
  expect(told.map(({ name, env }) => [name, env.TEMPORAL_TLS_CA])).toEqual([
    ['api', authority.certFile],
    ['worker', authority.certFile],
  ]);
  expect(redactor(serverSecrets(env))(`${KEY} ${btoa(client.key)}`)).toBe(
    '[TEMPORAL_API_KEY] [TEMPORAL_TLS_CLIENT_KEY_DATA]',
  );
});
