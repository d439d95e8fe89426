/** What a command is kept from in the owner's environments, and what it is told. test/services/sandbox.test.ts runs them. */
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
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
