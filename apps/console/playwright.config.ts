import { execFileSync } from 'node:child_process';
import { defineConfig } from '@playwright/test';

const chromium = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' });

export default defineConfig({
  testDir: 'test',
  // A project gets a worker of its own, and so a new server.
  projects: ['access', 'experiments', 'lifecycle', 'setup', 'starter'].map((name) => ({
    name,
    testMatch: `${name}.browser.ts`,
  })),
  tsconfig: '../../tsconfig.base.json',
  outputDir: '../../test-results',
  reporter: 'list',
  workers: 1,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1440, height: 900 },
    // A fading dialog would be checked for contrast halfway.
    contextOptions: { reducedMotion: 'reduce' },
    launchOptions: { executablePath: chromium.trim(), args: ['--disable-gpu'] },
    screenshot: 'only-on-failure',
  },
});
