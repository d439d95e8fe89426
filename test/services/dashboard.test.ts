/**
 * The dashboard in real Chromium, over one instance. The tests follow one another, from empty to a busy day settled.
 */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import type { Page } from 'playwright-core';
import { Agent } from '../support/agent.js';
import { press, sees, useBrowser, visit, write } from '../support/browser.js';
import { playBusyDay, shop } from '../support/busy-day.js';
import { Gate, PIXEL } from '../support/files.js';
import { withSql } from '../support/history.js';
import { bash, report, tool } from '../support/model.js';
import { until } from '../support/wait.js';

const build = new Gate();
const options = shop(build);
const agent = new Agent({
  ...options,
  settings: { ...options.settings, people: [] },
  env: { TEMPORAL_UI_URL: 'https://temporal.example.test' },
});
beforeAll(async () => void (await (await agent.prepare()).start()));
afterAll(() => agent.close());
const { open, signIn, inspect } = useBrowser(agent);

const card = (page: Page, text: string) => page.getByRole('article').filter({ hasText: text });
const yaml = async () => (await agent.api<{ yaml: string }>('GET', '/settings')).yaml;

async function savePerson(page: Page, button: string, name: string, role?: string) {
  await press(page, button);
  await page.getByLabel('Name').fill(name);
  if (role) await page.getByLabel('Role').selectOption(role);
  await press(page, 'Save');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Sends a message from a person's own chat, for which the Router starts a Ticket. */
async function privateTask(name: string, text: string) {
  const token = await agent.tokenFor(name);
  return agent.taskFrom(text, () => agent.api('POST', '/messages', { text }, token));
}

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

  test('so are a budget that is used up, and a draft', async () => {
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
      { name: 'menu.csv', mimeType: 'text/csv', buffer: Buffer.from('café;2', 'latin1') },
    ]);
    await sees(page, 'app.zip was not attached');
    await sees(page, 'menu.csv was not attached: it is not UTF-8');
    for (const width of [390, 820, 1280]) {
      await page.setViewportSize({ width, height: 800 });
      const notice = (await page.locator('.toast').first().boundingBox())!;
      const main = (await page.getByRole('main').boundingBox())!;
      expect(notice.x + notice.width <= main.x || notice.y >= main.y + main.height).toBe(true);
    }
    const task = await agent.taskFrom(`${markup}\n[Attached: "crash.log", its text follows this message]`, () =>
      write(page, 'Message', markup),
    );
    expect((await task.next()).images).toHaveLength(1);
    expect(await task.use(tool('recall', { id: task.trigger, offset: 1 }))).toContain('segfault at line 7');
    await page.getByRole('img', { name: 'An attached image' }).waitFor();
    await sees(page.getByRole('log').getByRole('list', { name: 'Attachments' }), 'crash.log');
    expect(await page.locator('.text', { hasText: '[Attached' }).count()).toBe(0);
    await inspect(page, 'attached');

    await task.complete(bash(`echo '${markup}'`));
    await task.finish(`Done: ${markup}`);
    await sees(page, `Done: ${markup}`);
    const injected = page.locator('main b, main img[onerror], main a[href^=javascript]');
    expect(await injected.count()).toBe(0);
    await page.locator('input[type=file]').setInputFiles({ name: 'b.zip', mimeType: '', buffer: Buffer.from('\0') });
    await sees(page, 'b.zip was not attached');
    await page.getByRole('link', { name: markup }).click();
    await page.locator('.toast').first().waitFor({ state: 'detached', timeout: 5000 });
    await page.getByText(`echo '${markup}'`).click();
    await sees(page.getByRole('log', { name: 'Output' }), markup);
    expect(await injected.count()).toBe(0);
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

  test("settings are edited without losing comments or someone else's change, and undone", async () => {
    const before = await yaml();
    const change = async (from: string, to: string) =>
      agent.api('PUT', '/settings', { yaml: (await yaml()).replace(from, to) });
    const page = await signIn('Ada', '/settings/people');
    await press(page, 'Edit Bo');
    await page.getByLabel('Time zone').fill('Mars/Olympus');
    await press(page, 'Save');
    await sees(page.getByRole('alert'), 'Mars/Olympus');
    await inspect(page, 'person');
    await change('every: 1h', 'every: 2h');
    await page.getByLabel('Time zone').fill('Europe/Oslo');
    await press(page, 'Save');
    await sees(page, 'Saved as version');
    expect(await yaml()).toBe(before.replace('1h', '2h').replace('U024BE7LH', 'U024BE7LH, timezone: Europe/Oslo'));

    await visit(page, '/settings/policies');
    await press(page, 'Edit silent-fix');
    await change('mode: observe', 'mode: off');
    await page.getByLabel('Most messages a day').fill('3');
    await press(page, 'Save');
    await sees(page.getByRole('alert'), 'Someone has changed policies.0 meanwhile');
    await press(page, 'Cancel');

    await inspect(page, 'policies');

    await visit(page, '/settings/rules');
    await press(page, 'Move rule 2 up');
    await until('the rules to swap', async () => /bot: true.*\n.*scope: dev/.test(await yaml()));
    await inspect(page, 'rules');
    await visit(page, '/settings/prompts');
    await press(page, 'Edit Router');
    await page.getByLabel('Your additions').fill('Answer in Norwegian.');
    await inspect(page, 'prompt');
    await press(page, 'Save');
    await sees(page, 'Added to');

    await visit(page, '/settings/history');
    const version = page.locator('details').nth(3);
    await version.locator('summary').click();
    await sees(version, 'Europe/Oslo');
    await press(version, 'Undo this change');
    await sees(page, 'is undone');
    expect(await yaml()).toMatch(/U024BE7LH } # on call this week[^]*mode: off[^]*Answer in Norwegian/);
  });

  test('a person is added and removed, and the YAML is edited around a change made meanwhile', async () => {
    const before = await yaml();
    const page = await signIn('Ada', '/settings');
    await press(page, 'Add person');
    await page.getByLabel('Name').fill('Cy');
    await press(page, 'Save');
    await press(page, 'Remove Cy');
    await until('Cy to be gone', async () => (await yaml()) === before);

    await page.getByRole('button', { name: 'Remove Cy' }).waitFor({ state: 'detached' });
    await page.getByRole('link', { name: 'YAML' }).click();
    await page.getByLabel('Settings in YAML').fill(before.replace("The shop's team", 'Our team'));
    await page.getByRole('link', { name: 'Rules' }).click();
    await sees(page, 'Your changes are not saved yet');
    expect(await page.evaluate('dispatchEvent(new Event("beforeunload", { cancelable: true }))')).toBe(false);
    await page.getByRole('link', { name: 'YAML' }).click();
    await inspect(page, 'yaml');
    await agent.api('PUT', '/settings', { yaml: before.replace('every: 2h', 'every: 3h') });
    await press(page, 'Save');
    await until('both changes', async () => /# Our team[^]*every: 3h/.test(await yaml()));
  });

  test('the Watchdog answers in its own chat, and its change is applied with a button', async () => {
    const page = await signIn('Ada', '/system/watchdog');
    await write(page, 'Question for the Watchdog', 'Have Workers write British English.');
    const change = { path: 'prompts.worker', action: 'set', text: 'Write British English.' };
    (await agent.model.next('watchdog')).reply(tool('change', change));
    (await agent.model.next('watchdog')).reply('This would do it.');
    await sees(page.locator('.added'), 'Write British English.');
    await inspect(page, 'watchdog');
    await press(page, 'Apply');
    await sees(page, 'applied, as version');
    expect(await yaml()).toContain('Write British English.');
    expect(JSON.stringify(await agent.list('/conversation'))).not.toContain('British');
  });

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

  test("an owner opens, funds and stops a member's private Ticket, and is sent none of its words", async () => {
    const page = await signIn('Ada', '/tickets');
    const answers: Promise<string>[] = [];
    page.on('requestfinished', (request) => answers.push(request.response().then((response) => response!.text())));
    await agent.api('PATCH', '/settings', { op: 'set', path: ['limits', 'ticketTokens'], value: 1 });
    const task = await privateTask('Bo', 'Draft my resignation');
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
    const task = await privateTask('Di', 'Plan my leave');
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
});
