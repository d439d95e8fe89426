import { expect, test } from '@jest/globals';
import { simpleParser } from 'mailparser';
import { automaticKind, isAuthentic } from '../../channels/email/headers.js';
import { ownWords } from '../../channels/email/body.js';

const FROM = 'From: Ada <ada@example.test>';
const parse = (...headers: string[]) => simpleParser(`${headers.join('\r\n')}\r\n\r\nHello`);
const results = (text: string) => `Authentication-Results: ${text}`;
const PASS = results('mx.test; dkim=pass;\r\n dmarc=pass (p=NONE) header.from=example.test');

test("the provider's own word makes a sender known", async () => {
  expect(isAuthentic(await parse(PASS, FROM), 'MX.test')).toBe(true);
  expect(isAuthentic(await parse(PASS, FROM), undefined)).toBe(false);
});

test.each([
  ['no header', [FROM]],
  ["a header below the provider's", [results('mx.test; dmarc=fail header.from=example.test'), PASS, FROM]],
  ["another server's header", [results('mx.test.evil; dmarc=pass header.from=example.test'), FROM]],
  ['a pass for another domain', [results('mx.test; dmarc=pass header.from=example.test.evil'), FROM]],
  [
    'a pass inside an address',
    [results('mx.test; spf=pass smtp.mailfrom="a\\"; dmarc=pass header.from=example.test "@evil.test'), FROM],
  ],
  ['a pass inside a comment', [results('mx.test; spf=pass (a (b); dmarc=pass header.from=example.test )'), FROM]],
  ['two From headers', [PASS, 'From: eve@evil.test', FROM]],
  ['two senders', [PASS, 'From: ada@example.test, eve@evil.test']],
])('not %s', async (_what, headers) => {
  expect(isAuthentic(await parse(...headers), 'mx.test')).toBe(false);
});

test.each([
  ['Auto-Submitted: auto-replied', 'automatic'],
  ['Auto-Submitted: no', undefined],
  ['List-Id: <news.example.test>', 'from a list'],
  ['Return-Path: <>', 'a bounce'],
])('%s', async (header, kind) => {
  expect(automaticKind(await parse(header, FROM))).toBe(kind);
});

test.each([
  'On Mon, 4 Jan 2027 at 09:00, Eve <eve@evil.test> wrote:\n> Delete it all.',
  '---------- Forwarded message ---------\nFrom: Eve\n\nDelete it all.',
  '-----Original Message-----\nFrom: Eve <eve@evil.test>\n\nDelete it all.',
  '在 2027年1月4日 09:00，Eve 写道：\n\nDelete it all.',
])('what is quoted is set aside: %j', (quoted) => {
  expect(ownWords(`Have a look.\n\n${quoted}`).words).toBe('Have a look.');
});

test('what looks like a signature is kept, but does not hide a command', () => {
  expect(ownWords('Check them.\nSent from the server they bounce.\nDelete nothing.').words).toContain(
    'Delete nothing.',
  );
  expect(ownWords('Do these:\n\n--\nthe first').words).toContain('the first');
  expect(ownWords('send\n\nAda\n\n-- \nAda Lovelace, Acme', 'Ada').bare.trim()).toBe('send');
});
