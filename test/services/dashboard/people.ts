/** Naming and renaming people in the dashboard, and what an owner sees of their private Tickets. */
import { expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import type { Agent } from '../../support/agent.js';
import { card, press, sees, type useBrowser, visit, write } from '../../support/browser.js';
import { tool } from '../../support/model.js';

async function savePerson(page: Page, button: string, name: string, role?: string) {
  await press(page, button);
  await page.getByLabel('Name').fill(name);
  if (role) await page.getByLabel('Role').selectOption(role);
  await press(page, 'Save');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Sends a message from a person's own chat, for which the Router starts a Ticket. */
async function privateTask(agent: Agent, name: string, text: string) {
  const token = await agent.tokenFor(name);
  return agent.taskFrom(text, () => agent.api('POST', '/messages', { text }, token));
}

export function testFirstUser(agent: Agent, { signIn, inspect }: ReturnType<typeof useBrowser>): void {
  test('the first user keeps their chat when a colleague becomes an owner, and says who they are', async () => {
    const page = await signIn(undefined, '/chat');
    await write(page, 'Message', 'my dentist is on Thursday');
    await sees(page, /^ok$/);
    await visit(page, '/settings');
    await savePerson(page, 'Add person', 'Bo', 'owner');
    await sees(page, 'You are called “owner”');
    await inspect(page, 'unnamed');
    await sees(await signIn('Bo', '/chat'), 'What should it work on?');

    await press(page, 'Say who you are');
    await write(page, 'Your name', 'Ada');
    await page.getByRole('button', { name: 'Edit Ada' }).waitFor();
    await page.getByRole('button', { name: 'Say who you are' }).waitFor({ state: 'detached' });
    await visit(page, '/chat');
    await sees(card(page, 'my dentist is on Thursday'), /^Ada$/);
  });
}

export function testPeople(agent: Agent, { signIn, inspect }: ReturnType<typeof useBrowser>): void {
  test("an owner opens, funds and stops a member's private Ticket, and is sent none of its words", async () => {
    const page = await signIn('Ada', '/tickets');
    const answers: Promise<string>[] = [];
    page.on('requestfinished', (request) => answers.push(request.response().then((response) => response!.text())));
    await agent.api('PATCH', '/settings', { op: 'set', path: ['limits', 'ticketTokens'], value: 1 });
    const task = await privateTask(agent, 'Bo', 'Draft my resignation');
    await task.reply('A resignation needs a date.', tool('recall', { query: 'resignation' }));

    await page.getByRole('link', { name: "Bo's private task" }).click();
    await page.getByRole('heading', { name: "Bo's private task", level: 1 }).waitFor();
    await sees(page.getByRole('complementary', { name: 'Details' }), '1 call');
    await sees(page, 'Its budget is used up');
    expect(await page.getByRole('main').getByRole('button').allInnerTexts()).toEqual([
      'Stop',
      'Continue with a fresh budget',
      'Stop',
    ]);
    await inspect(page, 'private');
    await press(page, 'Continue with a fresh budget');
    await task.next();
    await agent.api('PATCH', '/settings', { op: 'remove', path: ['limits'], was: { ticketTokens: 1 } });
    await page.getByText('Its budget is used up').waitFor({ state: 'detached' });

    await press(page, 'Stop');
    await sees(page.getByRole('dialog'), 'Bo is told and can retry it');
    await press(page, 'Stop it');
    await sees(page.getByRole('complementary', { name: 'Details' }), 'Stopped');
    expect(await page.getByRole('main').getByRole('button').allInnerTexts()).toEqual([]);
    await agent.hears(task.thread, `Ada stopped ${task.id}`);

    await visit(page, '/chat');
    await sees(page, `Going on, with a fresh budget for ${task.id}`);
    await visit(page, '/activity');
    await sees(page, `renewed the budget for ${task.id}`);
    await page.removeAllListeners('requestfinished', { behavior: 'wait' });
    const received = (await Promise.all(answers)).join('\n');
    expect(received).toContain(task.id);
    expect(received).not.toContain('resignation');
  });

  test('a renamed person stays signed in with their work, which a later namesake does not get', async () => {
    const page = await signIn('Ada', '/settings');
    await savePerson(page, 'Add person', 'Di');
    const task = await privateTask(agent, 'Di', 'Plan my leave');
    await task.finish('Take March off.');
    const own = await signIn('Di', `/tickets/${task.id}`);
    const mandate = own.getByRole('region', { name: 'Mandate' });
    await sees(mandate, /^Di$/);

    await savePerson(page, 'Edit Di', 'Di Lind');
    await sees(mandate, 'Di Lind');
    await visit(own, '/chat');
    await sees(card(own, 'Plan my leave'), 'Di Lind');

    await press(page, 'Remove Di Lind');
    await sees(own, 'Your sign-in has ended');
    await savePerson(page, 'Add person', 'Di Lind');
    await sees(page, 'Di Lind is taken for a new person');
    await sees(await signIn('Di Lind', '/chat'), 'What should it work on?');

    await press(page.getByRole('listitem').filter({ hasText: 'Di Lind (former)' }), 'Bring back');
    await write(page, 'Name', 'Di Lind');
    expect(await page.getByRole('dialog').getByRole('alert').innerText()).toMatch(/^(?!line|people:).*name/i);
    await write(page, 'Name', 'Di Berg');
    await page.getByRole('button', { name: 'Edit Di Berg' }).waitFor();
    await sees(await signIn('Di Berg', '/chat'), 'Take March off.');
  });
}
