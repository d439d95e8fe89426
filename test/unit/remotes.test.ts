import { expect, test } from '@jest/globals';
import { repoAt } from '../../domain/forge/remotes.js';

test.each([
  ['https://github.com/Acme/Shop.git', undefined, { host: 'github.com', name: 'acme/shop' }],
  ['https://ada:secret@git.example:3000/forge/acme/shop/', undefined, { host: 'git.example', name: 'acme/shop' }],
  ['git@github.com:acme/shop.git', undefined, { host: 'github.com', name: 'acme/shop' }],
  ['ssh://git@GitHub.com:22/acme/shop', undefined, { host: 'github.com', name: 'acme/shop' }],
  ['work-account:acme/shop.js', undefined, { host: 'work-account', name: 'acme/shop.js' }],
  ['/srv/git/acme/shop/.git', undefined, { name: 'acme/shop' }],
  ['../lib.git', 'acme/shop', { name: 'acme/lib' }],
  ['../../other/lib', 'acme/shop', { name: 'other/lib' }],
  ['/home/ada/lib', 'acme/shop', undefined],
  ['https://git.example/shop', undefined, undefined],
  ['https://[', undefined, undefined],
  ['', 'acme/shop', undefined],
])('%s, within %s, is %j', (address, parent, remote) => {
  expect(repoAt(address, parent)).toEqual(remote);
});
