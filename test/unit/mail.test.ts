import { expect, test } from '@jest/globals';
import { simpleParser } from 'mailparser';
import { automaticKind, isAuthentic } from '../../channels/email/headers.js';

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
