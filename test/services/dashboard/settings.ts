/** Changing settings in the dashboard. */
import { expect, test } from '@jest/globals';
import type { Agent } from '../../support/agent.js';
import { press, sees, type useBrowser, visit, write } from '../../support/browser.js';
import { tool } from '../../support/model.js';
import { until } from '../../support/wait.js';

export function testSettings(agent: Agent, { signIn, inspect }: ReturnType<typeof useBrowser>): void {
  const yaml = async () => (await agent.api<{ yaml: string }>('GET', '/settings')).yaml;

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
}
