import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CONFIG_PAGE, configPage } from './config-page.ts';

test('the config reference is what `npm run docs:config` writes', async () => {
  expect(readFileSync(CONFIG_PAGE, 'utf8')).toBe(await configPage());
});
