/** Ways between contexts that need a rare order of events or a set-up. features/spaces/isolation.ts tries the others. */
import { beforeAll, expect, test } from '@jest/globals';
import { messageCard } from '../../activities/cards.js';
import type { Trigger } from '../../domain/messages/triggers.js';
import { readerOfChat } from '../../domain/people/access.js';
import { personNamed } from '../../domain/people/people.js';
import type { Ticket } from '../../domain/tickets/tickets.js';
import { useStore } from '../support/store.js';

const { db } = await useStore();
const SETTINGS = '{ people: [{ name: Ada, role: owner }, { name: Bo }, { name: Cy }], repos: [{ name: acme/shop }] }';
beforeAll(async () => void (await db.transaction((tx) => tx.settings.save(SETTINGS, 'test'))));

/** A request in the person's chat, or in that issue on the forge. */
const ask = (name: string, issue?: string): Promise<Trigger> =>
  db.transaction(async (tx) => {
    const { id: author, role } = personNamed(await tx.settings.current(), name);
    const { id: thread } = await (issue ? tx.threads.named('github', issue) : tx.threads.openInChat('web', author));
    return tx.triggers.add({ thread, kind: 'request', event: 'message', author, role, text: 'Please.' });
  });

const open = (request: Trigger): Promise<Ticket> =>
  db.transaction(async (tx) => tx.tickets.get(await tx.lifecycle.open(request, { goal: 'Mend it' })));

test("a report that one person's Router has worded goes as written to whoever has joined since", async () => {
  const { id } = await open(await ask('Ada', 'acme/shop#1'));
  const [bos, cys] = [await ask('Bo'), await ask('Cy')];
  await db.transaction(async (tx) => {
    await tx.lifecycle.pass(await tx.tickets.get(id), bos, {});
    await tx.lifecycle.report(await tx.tickets.get(id), { status: 'progress', text: 'Half way.' });
    const report = await tx.triggers.get((await tx.tickets.get(id)).report!);
    expect(report.chat).toBe(bos.author);
    await tx.lifecycle.pass(await tx.tickets.get(id), cys, {});
    await tx.lifecycle.relay(report, { text: 'Half way, in time for your interview.' });
  });
  expect(await db.read.outbox.next(bos.thread)).toMatchObject({ text: expect.stringContaining('interview') });
  expect(await db.read.outbox.next(cys.thread)).toMatchObject({ text: 'Half way.' });
});

test("an owner sees the set-up that a colleague's private Ticket proposes, and their models do not", async () => {
  const ticket = await open(await ask('Bo'));
  await db.transaction((tx) => tx.setUpProposals.add(ticket, { repo: 'acme/shop' }, 'make quince'));
  const settings = await db.read.settings.current();
  const reader = readerOfChat(personNamed(settings, 'Ada').id);
  for (const { id } of await db.read.outbox.threadsWaiting(0)) await db.transaction((tx) => tx.outbox.markSent(id));

  const [message] = await db.read.messages.before({ reader, chat: reader.person! }, Number.MAX_SAFE_INTEGER, 1);
  expect(message!.text).toContain('make quince');
  expect(messageCard(settings, message!, 1000).text).toMatch(
    /^\(Proposed chg_\w+, a set-up for acme\/shop\. .*withheld/,
  );
  expect(await db.read.search.find('quince', { reader, limit: 1 })).toEqual([]);
});
