/**
 * The dashboard in real Chromium, over one instance. The tests follow one another, from empty to a busy day settled.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { Agent } from '../support/agent.js';
import { card, press, sees, useBrowser, visit, write } from '../support/browser.js';
import { playBusyDay, shop } from '../support/busy-day.js';
import { Gate, PIXEL, scratch } from '../support/files.js';
import { withSql } from '../support/history.js';
import { bash, report, route, tool } from '../support/model.js';
import { testFirstUser, testPeople } from './dashboard/people.js';
import { testReplies } from './dashboard/replies.js';
import { testSettings } from './dashboard/settings.js';
import { testSharing } from './dashboard/sharing.js';
import { testSpaces } from './dashboard/spaces.js';

const build = new Gate();
const options = shop(build);
const agent = new Agent({
  ...options,
  settings: { ...options.settings, people: [] },
  env: { TEMPORAL_UI_URL: 'https://temporal.example.test' },
});
beforeAll(async () => void (await (await agent.prepare()).start()));
afterAll(() => agent.close());
const browser = useBrowser(agent);
const { open, signIn, inspect } = browser;

async function tour(page: Page, stops: [name: string, path: string, text: string][]) {
  for (const [name, path, text] of stops) {
    await visit(page, path);
    await sees(page, text);
    await inspect(page, name);
  }
}

test('the link that start prints signs in once, to pages that say that they are empty', async () => {
  const [link] = /http\S+\/sign-in#\S+/.exec(agent.process.output)!;
  const page = await open(link);
  await sees(page, 'Nothing needs you');
  expect(new URL(page.url()).hash).toBe('');
  await tour(page, [
    ['empty-needs', '/', 'Nothing needs you'],
    ['empty-chat', '/chat', 'What should it work on?'],
    ['empty-tickets', '/tickets', 'No Tickets yet'],
    ['empty-activity', '/activity', 'No Triggers here'],
    ['empty-system', '/system', 'Nothing to show yet'],
    ['empty-settings', '/settings/policies', 'No policies'],
  ]);
  await press(page, 'Sign out');
  await sees(page, 'npx super-agent open');
  await page.goto(link);
  await sees(page, 'That link has been used');
  await inspect(page, 'signed-out');
});

testFirstUser(agent, browser);

describe('on a busy day', () => {
  let day: Awaited<ReturnType<typeof playBusyDay>>;
  beforeAll(async () => void (day = await playBusyDay(agent)));

  test('every page is accessible, and fits a phone', async () => {
    const page = await signIn();
    await tour(page, [
      ['needs', '/', 'Fix the failing date test'],
      ['chat', '/chat', 'All 12 tests pass'],
      ['board', '/tickets', 'Waiting for approval'],
      ['ticket', `/tickets/${day.result.id}`, 'Months count from zero'],
      ['diff', `/tickets/${day.result.id}/diff`, 'getUTCMonth() + 1'],
      ['plan', `/tickets/${day.building.id}`, 'Run the checkout suite'],
      ['activity', '/activity', 'lunch at noon'],
      ['trigger', `/activity/${day.result.trigger}`, `Started ${day.result.id}`],
      ['thread', `/threads/${day.building.thread}`, 'On it.'],
      ['system', '/system', 'Triggers a round'],
      ['incidents', '/system/incidents', 'Offline machine'],
      ['incident', '/system/incidents/inc_sampled4y2k7', 'What the Watchdog did'],
      ['people', '/settings', 'ada@example.com'],
      ['history', '/settings/history', 'Undo this change'],
    ]);
    await visit(page, '/system');
    const axes = page.locator('.recharts-xAxis-tick-labels');
    await axes.nth(2).locator('text').first().waitFor();
    expect(new Set(await axes.allTextContents()).size).toBe(1);
    await page.keyboard.press('Shift+?');
    await sees(page.getByRole('dialog'), 'Submit a form');
    await inspect(page, 'keys');
  });

  test('each need is settled in place, and the page follows without a reload', async () => {
    const page = await signIn();
    await write(card(page, 'gift note'), 'Your answer', 'On the packing slip.');
    expect((await day.question.next()).cards).toContainEqual(
      expect.objectContaining({ author: 'Ada', text: 'On the packing slip.' }),
    );

    await press(card(page, 'echo deploy search --to staging'), 'Approve');
    expect(await day.approval.outcome()).toBe('Exit code 0.\ndeploy search --to staging\n');

    await press(card(page, 'November’s orders'), 'Retry');
    await day.failure.next();
    await card(page, 'November’s orders').waitFor({ state: 'detached' });
    await card(page, 'build-box').focus();
    await page.keyboard.press('e');
    await card(page, 'date test').and(page.locator(':focus')).waitFor();
    await page.keyboard.press('e');
    await sees(page, 'Nothing needs you');
    await press(page, 'Undo');
    await press(card(page, 'date test'), 'Accept');
    await sees(page, 'Nothing needs you');

    await day.failure.reply(report('done', 'The export is ready.'));
    await sees(page, 'The export is ready.');
  });

  test("a machine's owner is offered to always allow a host", async () => {
    const task = await agent.task('Ask the partner');
    const id = await task.ask('echo deploy to the partner');
    // Only a machine with a sandbox asks for hosts, and this instance has none.
    const action = `jsonb_set(action::jsonb, '{hosts}', '["partner.example.test"]')::json`;
    await withSql(agent, `UPDATE approvals SET "offersHosts" = true, action = ${action} WHERE id = '${id}'`);
    await press(card(await signIn(), 'partner.example.test'), 'Always allow this host on this machine');
    await task.outcome();
    expect(await agent.api('GET', `/approvals/${id}`)).toMatchObject({ keepsHosts: true });
    await agent.api('POST', `/tickets/${task.id}/stop`);
  });

  test('a budget that is used up, and a draft, are settled in place too', async () => {
    const page = await signIn();
    await agent.api('PATCH', '/settings', { op: 'set', path: ['limits', 'ticketTokens'], value: 1 });
    const task = await agent.task('Count the stock');
    await task.reply(tool('recall', { list: 'memories' }));
    await press(card(page, 'Count the stock'), 'Continue with a fresh budget');
    await task.next();
    await agent.api('PATCH', '/settings', { op: 'remove', path: ['limits'], was: { ticketTokens: 1 } });

    // Writing one takes a mail server, which mail.test.ts has.
    const letter = { mailbox: 'ada@example.com', to: ['cy@example.com'], subject: 'Stock', text: 'Tuesday suits.' };
    const ada = await agent.api<{ id: string }>('GET', '/session');
    await withSql(
      agent,
      `INSERT INTO drafts (id, ticket, owner, letter) VALUES ('drf_sample', '${task.id}', '${ada.id}', '${JSON.stringify(letter)}')`,
    );
    await withSql(agent, "UPDATE drafts SET state = 'shown'");
    await press(card(page, 'Tuesday suits.'), 'Discard');
    await card(page, 'Tuesday suits.').waitFor({ state: 'detached' });
    expect(await withSql(agent, 'SELECT state FROM drafts')).toEqual([{ state: 'discarded' }]);
  });

  test('a Ticket shows its output live, and can be steered, paused, taken over, stopped and retried', async () => {
    const task = day.building;
    const page = await signIn();
    await page.setViewportSize({ width: 390, height: 600 });
    await visit(page, `/tickets/${task.id}`);
    const output = page.getByRole('log', { name: 'Output' });
    await sees(output, 'running the checkout suite');
    expect(await output.innerText()).toMatch(/^compiled 214 modules\nrunning/);
    expect(await page.locator('h1').innerText()).toBe('Upgrade the payment SDK to version 9');
    expect(await page.evaluate('document.getElementById("content").scrollTop')).toBe(0);
    await inspect(page, 'working');
    expect(await page.getByRole('link', { name: 'Temporal Web UI' }).getAttribute('href')).toContain(
      `/workflows/ticket-${task.id}`,
    );
    build.open();
    await output.waitFor({ state: 'detached' });
    await page.getByText('bash build.sh').click();
    await sees(output, 'passed');

    await write(page, 'Steer it', 'Keep the old import path working.');
    await task.waitFor(({ text }) => text === 'Keep the old import path working.');
    await press(page, 'Pause');
    await sees(page, 'Paused by Ada');
    await press(page, 'Resume');
    await task.becomes('working');

    await press(page, 'Take over');
    const { folder } = await task.view();
    await sees(page.getByRole('region', { name: 'Taken over' }), folder);
    await inspect(page, 'taken-over');
    writeFileSync(join(folder, 'by-hand.js'), 'export {};\n');
    await visit(page, '/');
    await press(card(page, 'payment SDK'), 'Hand back');
    await page.getByRole('dialog').getByRole('textbox').fill('I added the shim.');
    await page.keyboard.press('Control+Enter');
    expect((await task.askedWith(({ kind }) => kind === 'takeover')).cards).toContainEqual(
      expect.objectContaining({ note: 'I added the shim.', files: [expect.stringContaining('by-hand.js')] }),
    );
    await card(page, 'payment SDK').waitFor({ state: 'detached' });
    await visit(page, `/tickets/${task.id}`);
    await sees(page.locator('.timeline .message').filter({ hasText: 'Ada wrote' }), 'I added the shim.');

    await press(page, 'Stop');
    await sees(page.getByRole('dialog'), 'Upgrade the payment SDK');
    await press(page, 'Stop it');
    await task.becomes('stopped');
    await press(page, 'Retry');
    await task.becomes('working');
  });

  test('the chat takes attachments, and what anyone writes stays text', async () => {
    const markup = '<img src=/nothing onerror=document.title=1><b>bold</b> [a link](javascript:void(0))';
    const page = await signIn('Ada', '/chat');
    await page.locator('input[type=file]').setInputFiles([
      { name: 'shot.png', mimeType: 'image/png', buffer: PIXEL },
      { name: 'crash.log', mimeType: '', buffer: Buffer.from('\uFEFFsegfault at line 7', 'utf16le') },
      { name: 'app.zip', mimeType: 'application/zip', buffer: Buffer.from('PK\0\0') },
    ]);
    await page.getByRole('button', { name: 'Remove app.zip' }).waitFor();
    const tooLarge = join(scratch({ 'film.mp4': Buffer.alloc(26 * 2 ** 20) }), 'film.mp4');
    await page.locator('input[type=file]').setInputFiles(tooLarge);
    await sees(page, 'film.mp4 was not attached. A file may be at most 25 MB');
    for (const width of [390, 820, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      const notice = (await page.locator('.toast').first().boundingBox())!;
      const main = (await page.getByRole('main').boundingBox())!;
      expect(notice.x + notice.width <= main.x || notice.y >= main.y + main.height).toBe(true);
    }
    const title = markup.slice(0, 54);
    agent.model.holdRouter = true;
    await write(page, 'Message', markup);
    const { id: trigger, thread } = await agent.trigger('app.zip');
    (await agent.model.next('router')).reply(route({ trigger, action: 'start', goal: markup, title }));
    agent.model.holdRouter = false;
    const task = await agent.taskOf({ trigger, thread });
    expect((await task.next()).images).toHaveLength(1);
    expect(await task.use(tool('recall', { id: task.trigger, offset: 1 }))).toContain('segfault at line 7');
    await page.getByRole('img', { name: 'An attached image' }).waitFor();
    await sees(page.getByRole('log').getByRole('list', { name: 'Attachments' }), 'crash.log');
    expect(await page.locator('.text', { hasText: '[Attached' }).count()).toBe(0);
    await inspect(page, 'attached');

    await task.complete(bash(`echo '${markup}'`));
    await task.complete(bash(`echo '${markup}' > page.html; echo ${PIXEL.toString('base64')} | base64 -d > after.png`));
    await task.reply(tool('report', { status: 'done', text: `Done: ${markup}`, files: ['page.html', 'after.png'] }));
    await sees(page, `Done: ${markup}`);
    await page.getByRole('img', { name: 'after.png' }).waitFor();
    const link = page.getByRole('link', { name: 'page.html' });
    const [saved] = await Promise.all([page.waitForEvent('download'), link.click()]);
    expect([saved.suggestedFilename(), readFileSync(await saved.path(), 'utf8')]).toEqual(['page.html', `${markup}\n`]);
    const injected = page.locator('main b, main img[onerror], main a[href^=javascript]');
    expect(await injected.count()).toBe(0);
    await page.locator('input[type=file]').setInputFiles(tooLarge);
    await sees(page, 'film.mp4 was not attached');
    await page.getByRole('link', { name: title }).first().click();
    await page.locator('.toast').first().waitFor({ state: 'detached', timeout: 5000 });
    await sees(page.getByRole('region', { name: 'Files received' }), 'app.zip');
    await card(page, 'Accept').getByRole('img', { name: 'after.png' }).waitFor();
    await card(page, 'Accept').getByRole('link', { name: 'page.html' }).waitFor();
    await inspect(page, 'ticket-with-files');
    await page.getByText(`echo '${markup}'`, { exact: true }).click();
    await sees(page.getByRole('log', { name: 'Output' }), markup);
    expect(await injected.count()).toBe(0);

    // A link on another site, such as in a mail, arrives without the cookie.
    await page.goto(`data:text/html,<a href="${saved.url()}">a link</a>`);
    await page.getByRole('link').click();
    await page.getByRole('link', { name: 'page.html' }).waitFor();
    await inspect(page, 'file');
  });

  test('Activity says why, finds words, and links every id, all within reach of the keyboard', async () => {
    const page = await signIn();
    await page.keyboard.type('ga');
    await sees(page, 'Ignored, because it was not addressed to the agent');
    await page.getByRole('link', { name: 'Would have', exact: true }).click();
    await page.getByText('lunch at noon').waitFor({ state: 'detached' });
    await sees(page, 'would have started "Fix the total of an empty cart", but policy silent-fix only observes');

    await page.getByRole('link', { name: 'All', exact: true }).click();
    await page.keyboard.type('/payment sdk');
    await page.getByText('cart total').waitFor({ state: 'detached' });
    await page.getByRole('link', { name: day.building.id }).click();
    await page.getByRole('heading', { name: 'Upgrade the payment SDK', level: 1 }).waitFor();

    for (const list of ['/activity', '/tickets']) {
      await visit(page, list);
      const href = await page.locator(`a[data-row][href^="${list}/"]`).first().getAttribute('href');
      await page.keyboard.type('jo');
      await page.waitForURL(href!);
    }

    await page.keyboard.press('Control+k');
    await page.keyboard.type('date');
    await sees(page.getByRole('dialog'), 'Fix the failing date test');
    await inspect(page, 'search');
    await page.getByRole('combobox').fill((await day.result.view()).jobs[0]!.id);
    await page.getByRole('option', { name: 'Open job_' }).click();
    await sees(page.getByRole('log', { name: 'Output' }), 'expected 2024-03-09');
  });

  testSettings(agent, browser);

  test('a member edits and restores a memory, and sees nothing that is for owners', async () => {
    const page = await signIn('Bo', '/settings');
    await press(page, 'Edit');
    await page.getByRole('textbox').fill('Releases go out on Wednesdays, never on a Friday.');
    await press(page, 'Save');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await sees(page, 'Wednesdays');
    await page.getByRole('link', { name: 'History' }).click();
    await sees(page.locator('del'), 'Tuesdays');
    await inspect(page, 'memory');
    await press(page, 'Restore');
    await sees(page.locator('del'), 'Wednesdays');
    expect(await agent.list('/memories')).toMatchObject([{ author: 'Bo', text: expect.stringContaining('Tuesdays') }]);

    await visit(page, '/system/watchdog');
    await sees(page, 'This is for owners');
    await visit(page, `/tickets/${day.result.id}`);
    await sees(page, 'There is no such Ticket');
  });

  testReplies(agent, browser);

  testSharing(agent, browser);

  testPeople(agent, browser);

  test('a page that loses the API says so, keeps what was typed, and catches up', async () => {
    const page = await signIn('Ada', '/chat');
    await sees(page, 'All 12 tests pass');
    // The API is back within a second or two, so the browser is kept from it for as long as the test looks.
    await page.route('**/v1/**', (route) => route.abort());
    process.kill(agent.pidOf('api'), 'SIGKILL');
    await sees(page, 'Reconnecting…');
    await write(page, 'Message', 'are you there?');
    await sees(page, 'Not sent.');
    await visit(page, '/tickets');
    await sees(page, 'That did not load');
    await inspect(page, 'unreachable');

    await page.unrouteAll();
    await sees(page, 'Fix the failing date test');
    await page.getByText('Reconnecting…').waitFor({ state: 'detached' });
    await visit(page, '/chat');
    agent.model.decide('are you there?', { action: 'reply', text: 'Back again.' });
    await press(page, 'Send');
    await sees(page, 'Back again.');
  });

  testSpaces(agent, browser);
});
