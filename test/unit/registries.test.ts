/** The owner's configuration as people write it. Installing from real registries is in test/services/registries.test.ts. */
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { findRegistries } from '../../daemon/registries/find.js';
import { loginFor } from '../../daemon/registries/logins.js';
import { secretOf } from '../../daemon/registries/registry.js';
import { openGate } from '../../daemon/sandbox/gate.js';
import { scratch } from '../support/files.js';

type Texts = Record<string, string>;

function find(files: Texts, variables: Texts = {}) {
  const HOME = scratch(files);
  const found = findRegistries([join(HOME, 'shop')], { HOME, NPM_CONFIG_PREFIX: HOME, ...variables });
  // The system's own files may name a mirror.
  const own = found.registries.filter(({ source }) => source.startsWith(HOME) || !source.startsWith('/'));
  return { ...found, logins: Object.fromEntries(own.map((each) => [each.url, found.secrets[secretOf(each)]])) };
}

const basic = (login: string) => `Basic ${Buffer.from(login).toString('base64')}`;
const [NPM, PYPI] = ['https://npm.acme.test/', 'https://pypi.acme.test/'];
const PIP = '.config/pip/pip.conf';

test.each<[string, Texts, Texts, Record<string, string | undefined>]>([
  ['a token', { '.npmrc': `registry=${NPM}\n//npm.acme.test/:_authToken=abc` }, {}, { [NPM]: 'Bearer abc' }],
  [
    'a scope, as Windows saves it',
    { '.npmrc': '\uFEFF; mine\r\n@acme:registry = https://npm.acme.test\r\n//npm.acme.test/:_authToken="a=b=="\r\n' },
    {},
    { [NPM]: 'Bearer a=b==' },
  ],
  [
    'a variable',
    { '.npmrc': '//npm.acme.test/:_authToken=${NPM_TOKEN}' },
    { NPM_TOKEN: 'abc' },
    { [NPM]: 'Bearer abc' },
  ],
  ['_auth', { '.npmrc': `//npm.acme.test/:_auth=${btoa('ada:p:w')}` }, {}, { [NPM]: basic('ada:p:w') }],
  ["an older npm's _auth", { '.npmrc': `registry=${NPM}\n_auth=${btoa('ada:pw')}` }, {}, { [NPM]: basic('ada:pw') }],
  [
    'a name and a password, filed twice as Azure does',
    {
      '.npmrc': ['npm/registry/', 'npm/']
        .map((path) => `//npm.acme.test/${path}:username=ada\n//npm.acme.test/${path}:_password=${btoa('pw')}`)
        .join('\n'),
    },
    {},
    { [`${NPM}npm/registry/`]: basic('ada:pw'), [`${NPM}npm/`]: basic('ada:pw') },
  ],
  [
    'plain HTTP on a port',
    { '.npmrc': 'registry=http://localhost:4873\n//localhost:4873/:_authToken=abc' },
    {},
    { 'http://localhost:4873/': 'Bearer abc' },
  ],
  [
    "a project's scope with the user's token",
    { 'shop/.npmrc': `@acme:registry=${NPM}acme`, '.npmrc': '//npm.acme.test/:_authToken=abc' },
    {},
    { [NPM]: 'Bearer abc' },
  ],
  [
    "a project's variable",
    { 'shop/.npmrc': `@acme:registry=${NPM}\n//npm.acme.test/:_authToken=\${CI_TOKEN}` },
    { CI_TOKEN: 'abc' },
    { [NPM]: 'Bearer abc' },
  ],
  [
    'a login for the whole of a forge, which is kept for its registries',
    {
      'shop/.npmrc': `@acme:registry=${NPM}api/packages/acme/npm/`,
      '.npmrc': `//npm.acme.test/:_authToken=abc\n@own:registry=${NPM}api/packages/own/npm/\n//npm.acme.test/api/packages/own/npm/:_authToken=def`,
    },
    {},
    { [`${NPM}api/packages/acme/npm/`]: 'Bearer abc', [`${NPM}api/packages/own/npm/`]: 'Bearer def' },
  ],
  ["a project's address that would show a variable", { 'shop/.npmrc': `registry=${NPM}\${KEY}` }, { KEY: 'abc' }, {}],
  ["npm's global file", { 'etc/npmrc': '//npm.acme.test/:_authToken=abc' }, {}, { [NPM]: 'Bearer abc' }],
  ['a mirror, in a variable', {}, { NPM_CONFIG_REGISTRY: NPM }, { [NPM]: undefined }],
  ['the public registry with no login', { '.npmrc': 'registry=https://registry.npmjs.org' }, {}, {}],

  [
    'pip.conf',
    { [PIP]: '[global]\nindex-url = https://ada%40acme.test:p%23w;d@pypi.acme.test/simple' },
    {},
    { [PYPI]: basic('ada@acme.test:p#w;d') },
  ],
  [
    'several indexes on lines of their own',
    {
      '.pip/pip.conf': `[install]\r\nextra_index_url:\r\n  # ours\r\n  https://a:b@pypi.acme.test/one/simple/\r\n\t${PYPI}two/+simple/\r\ntimeout = 5\r\n[search]\r\nindex-url = ${NPM}`,
    },
    {},
    { [`${PYPI}one/`]: basic('a:b'), [`${PYPI}two/`]: undefined },
  ],
  [
    'PIP_INDEX_URL, which wins over the file',
    { [PIP]: `[global]\nindex-url=${NPM}` },
    { PIP_INDEX_URL: 'https://a-token@pypi.acme.test/simple/' },
    { [PYPI]: basic('a-token:') },
  ],
  [
    '.netrc',
    {
      [PIP]: `[global]\n  index-url = ${PYPI}simple\n  extra-index-url = ${NPM}simple`,
      '.netrc':
        '# work\nmachine github.com login x password y\nmachine pypi.acme.test\n\tlogin ada\n\tpassword "p w"\ndefault login any password where',
    },
    {},
    { [PYPI]: basic('ada:p w'), [NPM]: undefined },
  ],
  [
    "uv's index, with its login in variables",
    { '.config/uv/uv.toml': `[[index]]\nname = "acme-corp"\nurl = "${PYPI}simple"\ndefault = true` },
    { UV_INDEX_ACME_CORP_USERNAME: 'ada', UV_INDEX_ACME_CORP_PASSWORD: 'pw' },
    { [PYPI]: basic('ada:pw') },
  ],
  ['UV_INDEX', {}, { UV_INDEX: 'acme=https://ada:pw@pypi.acme.test/simple' }, { [PYPI]: basic('ada:pw') }],
])('a registry is found by %s', (_, files, variables, logins) => {
  const found = find(files, variables);
  expect(found.logins).toEqual(logins);
  expect(Object.keys(found.logins)).toEqual(Object.keys(logins));
  expect(JSON.stringify([found.registries, found.clients])).not.toMatch(/@(npm|pypi)\.|abc/);
  expect(found.problems).toEqual([]);
});

test('the daemon is given the variables that the configuration uses, and no others', () => {
  const { variables } = find(
    { '.npmrc': '//npm.acme.test/:_authToken=${USED}\nemail=${MAIL}' },
    { USED: 'a', MAIL: 'b' },
  );
  expect(Object.keys(variables).sort()).toEqual(['NPM_CONFIG_PREFIX', 'USED']);
});

test('a variable that is not set and a broken file are named, and the rest is used', () => {
  const { problems, logins } = find(
    { '.npmrc': '//npm.acme.test/:_authToken=${NPM_TOKEN}', '.config/uv/uv.toml': 'url = "https://ada:hush@' },
    { PIP_INDEX_URL: PYPI },
  );
  expect(problems).toEqual([
    expect.stringContaining('.npmrc uses NPM_TOKEN, which is not set'),
    expect.stringContaining('uv.toml has a mistake'),
  ]);
  expect(problems.join()).not.toContain('hush');
  expect(Object.keys(logins)).toEqual([PYPI]);
});

describe('the login', () => {
  const origin = 'https://forge.test';
  const registries = ['/api/v4/packages/npm/', '/api/v4/projects/', '/artifactory/api/npm/npm/'].map((path) => ({
    url: origin + path,
    source: '',
    hasLogin: true,
  }));
  const goesWith = (request: string, at = origin) => {
    const [method = '', target = ''] = request.split(' ');
    return loginFor(registries, { method, target, origin: at }) !== undefined;
  };

  test.each([
    'GET /api/v4/packages/npm/@acme%2fshout',
    'GET /artifactory/api/npm/npm/@acme/auth/-/auth-1.0.0.tgz',
    'HEAD /api/v4/projects/7/packages/npm/@acme/shout/-/@acme/shout-1.0.0.tgz',
    'GET /api/v4/projects/7/packages/pypi/files/0a1b/shout-1.0.tar.gz',
    'GET /api/v4/projects/acme%2Fshop/packages/npm/@acme%2fshout',
    'POST /api/v4/packages/npm/-/npm/v1/security/advisories/bulk',
  ])('goes with %s', (request) => expect(goesWith(request)).toBe(true));

  test.each([
    'PUT /api/v4/packages/npm/@acme%2fshout',
    'DELETE /api/v4/packages/npm/shout/-/shout-1.0.0.tgz',
    'GET /api/v4/projects/7/variables',
    'GET /api/v4/projects/7/variables?x=/-/a.tgz',
    'GET /api/v4/projects/7/repository/files/packages%2Fnpm%2Fa/raw',
    'GET /acme/payroll/-/archive/main/payroll-main.tar.gz',
    'GET /api/v4/packages/npm-other/x',
    'GET /api/v4/packages/npm/../../user',
    'GET /api/v4/packages/npm/%2e%2e%2f..%2fuser',
    'GET /api/v4/packages/npm/..;/..;/user',
    'GET /api/v4/packages/npm/-/npm/v1/tokens',
    'GET /artifactory/api/npm/npm/auth/acme',
  ])('does not go with %s', (request) => expect(goesWith(request)).toBe(false));

  test.each(['http://forge.test', 'https://forge.test:8443', 'https://forge.test.example'])('does not go to %s', (at) =>
    expect(goesWith('GET /api/v4/packages/npm/a/-/a-1.tgz', at)).toBe(false),
  );
});

test("a registry's redirect opens its storage, and nothing on this machine", async () => {
  const gate = await openGate([], []);
  const sent = ['https://storage.example.test/a', 'https://localhost:8443/a', 'http://plain.example.test/a'];
  for (const to of sent) gate.followDownload(new URL(NPM), new URL(to));
  const targets = { 'storage.example.test': 443, localhost: 8443, 'plain.example.test': 80, 'other.example.test': 443 };
  const admitted = await Promise.all(Object.entries(targets).map(([host, port]) => gate.admits({ host, port })));
  expect(admitted).toEqual([true, false, false, false]);
});
