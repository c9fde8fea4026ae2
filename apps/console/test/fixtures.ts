import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { Deployment } from '@forewarn/servers/deployment.ts';

export { expect };

export const test = base.extend<any, any>({
  /** A real `forewarn serve`, empty at first. */
  site: [
    // oxlint-disable-next-line no-empty-pattern
    async ({}, provide) => {
      const site = new Deployment();
      await site.start(1);
      await provide(site);
      await site.close();
    },
    { scope: 'worker' },
  ],

  baseURL: ({ site }, provide) => provide(site.url),

  /**
   * What went wrong in the browser, which must be nothing when a test ends. Chromium logs each
   * refused call too, so a test that provokes one takes it out with `expectRefusal`.
   */
  faults: [
    async ({ context, baseURL }, provide) => {
      const faults = [];
      context.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
      context.on('weberror', (error) => faults.push(String(error.error())));
      context.on('dialog', (dialog) => faults.push(`a script opened a ${dialog.type()}`));
      context.on('request', (request) => {
        if (
          !request
            .url()
            .replace(/^blob:/, '')
            .startsWith(baseURL)
        )
          faults.push(`loaded ${request.url()}`);
      });
      await provide(faults);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
});

export async function expectRefusal(faults, status) {
  await expect.poll(() => faults).toEqual([expect.stringContaining(`status of ${status}`)]);
  faults.length = 0;
}

export async function signIn(page, client) {
  await page.goto((await client.createSignInLink()).url);
  await expect(page.getByRole('heading', { name: 'Home' })).toBeVisible();
}

export async function expectAccessible(page) {
  await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
  await expect(page.getByRole('status', { name: 'Loading' })).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  expect(serious, page.url()).toEqual([]);
}

export const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
export const follow = (within, name) => within.getByRole('link', { name, exact: true }).click();
export const panel = (page, name) => page.getByRole('region', { name, exact: true });
export const tile = (page, label) => page.locator(`.stats dt:text-is("${label}") + dd`);
