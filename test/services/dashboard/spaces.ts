import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import type { Agent } from '../../support/agent.js';
import { press, sees, type useBrowser, visit, write } from '../../support/browser.js';

export function testSpaces(agent: Agent, { signIn, inspect }: ReturnType<typeof useBrowser>): void {
  test('someone in two spaces picks one, and the chat, the settings and links follow', async () => {
    const saved = async () =>
      parse((await agent.api<{ yaml: string }>('GET', '/settings')).yaml) as { people: { name: string }[] };
    const before = await saved();
    const people = before.people.map(({ name }) => name);
    const spaces = ['shop', 'legal'].map((name) => ({ name, people }));
    await agent.api('PUT', '/settings', { yaml: stringify({ ...before, spaces }) });
    const { id } = (await agent.tickets())[0]!;

    const page = await signIn('Ada', '/chat');
    await press(page, 'Space: shop');
    await inspect(page, 'spaces');
    await page.getByRole('button', { name: 'legal' }).press('Enter');
    await sees(page, 'What should it work on?');
    agent.model.decide('is the lease signed?', { action: 'reply', text: 'Since Monday.' });
    await write(page, 'Message', 'is the lease signed?');
    await sees(page, 'Since Monday.');
    await inspect(page, 'in-a-space');

    await page.goto('/settings/rules');
    await sees(page, 'These rules hold in legal alone.');
    await press(page, 'Add rule');
    await press(page.getByRole('dialog'), 'Save');
    await sees(page, 'Saved as version');
    expect(await saved()).toEqual({
      ...before,
      spaces: [spaces[0], { ...spaces[1], rules: [{ admit: 'candidate' }] }],
    });

    await visit(page, `/tickets/${id}`);
    await page.getByRole('button', { name: 'Space: shop' }).waitFor();
    await sees(page, id);
  });
}
