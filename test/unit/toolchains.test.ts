/** What a command is kept from in the owner's environments, and what it is told. test/services/sandbox.test.ts runs them. */
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { blockedPaths } from '../../daemon/sandbox/blocked.js';
import { credentialsAmong } from '../../daemon/toolchains/credentials.js';
import { scratch } from '../support/files.js';

test.each([
  ['conda-meta/history', '# cmd: conda install -c https://ada:hush@conda.acme.test/main shout', true],
  ['conda-meta/history', '# cmd: conda install -c https://conda.anaconda.org/t/hush/acme shout', true],
  ['conda-meta/history', '# cmd: conda install tokenizers\n+https://conda.anaconda.org/conda-forge/noarch::a-1', false],
  ['etc/conda/activate.d/keys.sh', '#!/bin/sh\nexport OPENAI_API_KEY="hush"', true],
  ['etc/conda/activate.d/db.sh', 'export DATABASE_URL=postgres://ada:hush@localhost/shop', true],
  ['etc/conda/activate.d/gdal-activate.sh', 'export GDAL_DATA=$CONDA_PREFIX/share/gdal', false],
  ['etc/jupyter/jupyter_server_config.json', '{"IdentityProvider": {"token": "hush"}}', true],
  ['etc/jupyter/jupyter_server_config.py', "# c.IdentityProvider.token = ''", false],
])('%s with %j is hidden: %s', (file, text, hidden) => {
  const prefix = scratch({ 'conda-meta/history': '', [file]: text });
  expect(credentialsAmong({ paths: [], prefixes: [prefix], homebrew: [] }).includes(join(prefix, file))).toBe(hidden);
});

test.each([
  ["OSError: [Errno 30] Read-only file system: '/usr/venv/lib/python3.11/site-packages/idna'", ['--target DIR']],
  ["npm error enoent ENOENT: no such file or directory, mkdir '/usr/lib/node_modules/is-odd'", ['--prefix DIR']],
  ["npm error   code: 'ECONNREFUSED',\nnpm error   port: 4873,", ['localhost:4873']],
  ['Error: connect ECONNREFUSED 127.0.0.1:48730', []],
])('the Worker is told what to do about %j', (output, advice) => {
  const reach = { read: ['/usr'], write: [], hidden: [], frozen: [], hosts: [], secrets: [], sockets: false };
  expect(blockedPaths({ ...reach, localRegistries: ['localhost:4873'] }, 'true', output)).toEqual(
    advice.map((each) => expect.stringContaining(each)),
  );
});
