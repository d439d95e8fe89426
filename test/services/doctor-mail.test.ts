/** What `doctor --live` makes of mailboxes and calendars on real servers. */
import { expect, test } from '@jest/globals';
import { diagnoseChannels } from '../../cli/doctor/live/channels.js';
import { settingsSchema } from '../../domain/settings/settings.js';
import { parseEnvironment } from '../../runtime/environment.js';
import { startMailServers } from '../support/mail.js';

const servers = await startMailServers();

test('each login is tried, and no mail is sent or marked as seen', async () => {
  const { imap, smtp, dav } = servers.ports;
  const address = 'agent@example.test';
  await servers.append(address, Buffer.from('Subject: Unread\r\n\r\nHello.\r\n'));
  const account = { imap: `imap://127.0.0.1:${imap}`, smtp: `smtp://127.0.0.1:${smtp}`, password: 'MAILBOX_RIGHT' };
  const settings = settingsSchema.parse({
    people: [{ name: 'Ada' }],
    mailboxes: [
      { ...account, address, trust: 'mx.example.test' },
      { ...account, address: 'bot@example.test' },
      { ...account, address: 'ada@example.test', owner: 'Ada', password: 'MAILBOX_WRONG' },
    ],
    calendars: [{ name: 'dentist', owner: 'Ada', caldav: `http://127.0.0.1:${dav}/ada/none/` }],
  });
  const env = parseEnvironment({ MAILBOX_RIGHT: 'pw', MAILBOX_WRONG: 'an-old-password' });
  const found = await diagnoseChannels(env, settings, { served: true, signal: new AbortController().signal });
  expect(found.map(({ check, outcome, detail }) => `${check}: ${outcome}. ${detail}`)).toEqual(
    [
      'Mailbox 1: ok',
      'Mailbox 2: warning.*"trust"',
      'Mailbox 3: failed.*refused the login.*MAILBOX_WRONG',
      'Calendar 1: failed. The calendar "1"',
    ].map((line) => expect.stringMatching(`^${line}`)),
  );
  expect(servers.doveadm('search', '-u', address, 'unseen').trim().split('\n')).toEqual([expect.stringMatching(/ 1$/)]);
  expect(await servers.sent('')).toEqual([]);
});
