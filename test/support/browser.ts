/** Real Chromium, which fails a test for any error in a page and for any request to another host. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import axe from 'axe-core';
import { type Browser, chromium, type Locator, type Page } from 'playwright-core';
import type { Agent } from './agent.js';
import { signInLink } from './session.js';

const PATIENCE_MS = 40_000;
const SIZES = { wide: { width: 1360, height: 850 }, narrow: { width: 390, height: 800 } };
/** A folder in which to leave a picture of each page that is inspected, in every look. */
const SCREENSHOTS = process.env.SCREENSHOTS;
const LOOKS = [
  ['wide', 'light'],
  ['narrow', 'dark'],
  ['wide', 'dark'],
  ['narrow', 'light'],
] as const;

export function useBrowser(agent: Agent) {
  let browser: Browser;
  const faults: string[] = [];
  const origin = () => `http://127.0.0.1:${agent.port}`;

  beforeAll(async () => {
    const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
    browser = await chromium.launch({ executablePath });
  });
  afterEach(async () => {
    for (const context of browser.contexts()) await context.close();
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close());

  async function open(url: string): Promise<Page> {
    const page = await browser.newPage({
      baseURL: origin(),
      viewport: SIZES.wide,
      reducedMotion: 'reduce',
      locale: 'en-US',
    });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'request',
      (request) => request.url().startsWith(`${origin()}/`) || faults.push(`asked for ${request.url()}`),
    );
    page.on('console', (message) => {
      // A refusal is for the page to show, and some tests look for that.
      if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
        faults.push(message.text());
    });
    await page.goto(url);
    return page;
  }

  /** No violation of accessibility, and nothing wider than the window: on a desk by day, and on a phone by night. */
  async function inspect(page: Page, name: string): Promise<void> {
    await page.locator('.skeleton').first().waitFor({ state: 'detached' });
    if (!(await page.evaluate<boolean>('"axe" in window'))) await page.evaluate(axe.source);
    for (const [index, [size, colorScheme]] of (SCREENSHOTS ? LOOKS : LOOKS.slice(0, 2)).entries()) {
      await page.setViewportSize(SIZES[size]);
      await page.emulateMedia({ colorScheme });
      await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
      if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${size}-${colorScheme}.png`) });
      if (index > 1) continue;
      const { violations } = await page.evaluate<axe.AxeResults>(
        `axe.run({ resultTypes: ['violations'], preload: false })`,
      );
      const where = `${name}, ${size} and ${colorScheme}`;
      for (const { id, nodes } of violations)
        faults.push(`${where}: ${id} at ${nodes[0]?.html}: ${nodes[0]?.failureSummary}`);
      const spills = `[document.body, ...document.querySelectorAll('.page-body, .from-bottom, dialog')].some((each) => each.scrollWidth > each.clientWidth)`;
      if (size === 'narrow' && (await page.evaluate<boolean>(spills))) faults.push(`${where}: it scrolls sideways`);
    }
    await page.setViewportSize(SIZES.wide);
    await page.emulateMedia({ colorScheme: 'light' });
  }

  return {
    open,
    inspect,
    signIn: async (name?: string, path = '/'): Promise<Page> => {
      const page = await open(await signInLink(agent, name));
      await page.getByRole('navigation', { name: 'Pages' }).waitFor();
      await visit(page, path);
      return page;
    },
  };
}

/** As following a link does, without loading the dashboard anew. */
export const visit = (page: Page, path: string) =>
  page.evaluate(`history.pushState(null, '', ${JSON.stringify(path)})`);

type Within = Page | Locator;

export const sees = (within: Within, text: string | RegExp) => within.getByText(text).first().waitFor();

export const press = (within: Within, name: string) => within.getByRole('button', { name, exact: true }).click();

export async function write(within: Within, label: string, text: string): Promise<void> {
  const field = within.getByRole('textbox', { name: label, exact: true });
  await field.fill(text);
  await field.press('Enter');
}

export const card = (page: Page, text: string) => page.getByRole('article').filter({ hasText: text });
