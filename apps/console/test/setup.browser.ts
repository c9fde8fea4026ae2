// A new user, with only a browser: from a Prometheus to a retrained model. The server is behind a TLS
// proxy, as it would be for a team. Each test goes on from the one before.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { otlpSender } from '@forewarn/replay';
import { Deployment } from '@forewarn/servers/deployment.ts';
import { simulateHistory } from '@forewarn/simulator';
import { removeFolders } from '@forewarn/test/folders.ts';
import { startPrometheus, testsPrometheus } from '@forewarn/test/prometheus.ts';
import { scraper } from '@forewarn/test/scraped-history.ts';
import { startTlsProxy } from '@forewarn/test/tls-proxy.ts';
import { range } from 'd3-array';
import {
  test as base,
  expect,
  expectAccessible,
  expectRefusal,
  follow,
  panel,
  press,
  signIn,
  tile,
} from './fixtures.ts';

const [MINUTE, STEP] = [60, 15];

const test = base.extend<any, any>({
  site: [
    // oxlint-disable-next-line no-empty-pattern
    async ({}, provide) => {
      const site = new Deployment();
      const proxy = await startTlsProxy(() => site.url);
      site.env.FOREWARN_PUBLIC_URL = proxy.url;
      await site.start(1);
      await provide(site);
      proxy.close();
      await site.close();
      removeFolders();
    },
    { scope: 'worker' },
  ],
  baseURL: ({ site }, provide) => provide(site.env.FOREWARN_PUBLIC_URL),

  /** Holds the last hour, whose fault goes on. Its samples reach into the future, so that new ones keep coming. */
  prometheus: [
    // oxlint-disable-next-line no-empty-pattern
    async ({}, provide) => {
      const history = simulateHistory({
        seed: 3,
        systemSeed: 1,
        services: 6,
        stepSeconds: STEP,
        durationSeconds: 80 * MINUTE,
        beginSeconds: STEP * Math.floor(Date.now() / 1000 / STEP) - 60 * MINUTE,
        faults: [
          {
            atSeconds: 50 * MINUTE,
            kinds: ['growing-delay'],
            buildUpSeconds: 5 * MINUTE,
            holdSeconds: 60 * MINUTE,
          },
        ],
      });
      const server = await startPrometheus(
        range(history.recording.times.length).flatMap(scraper(history)),
      );
      await provide({ ...server, suspect: history.faults[0].service });
      await server.stop();
    },
    { scope: 'worker' },
  ],

  /** A webhook, which replies with its `status`. */
  hook: [
    // oxlint-disable-next-line no-empty-pattern
    async ({}, provide) => {
      const hook = { url: '', status: 200, alerts: [] };
      const server = createServer(async (request, response) => {
        const alert = await json(request);
        if (hook.status === 200) hook.alerts.push(alert);
        response.writeHead(hook.status).end();
      }).listen(0, '127.0.0.1');
      await once(server, 'listening');
      hook.url = `http://127.0.0.1:${server.address().port}/hook`;
      await provide(hook);
      server.close().closeAllConnections();
    },
    { scope: 'worker' },
  ],
});

test.use({ ignoreHTTPSErrors: true });
test.describe.configure({ mode: 'serial' });
test.skip(!testsPrometheus, 'Prometheus is not installed');

const dialog = (page) => page.getByRole('dialog');

test('connects, backtests, watches, and tests a target that is down at first', async ({
  page,
  context,
  site,
  prometheus,
  hook,
  faults,
}) => {
  await signIn(page, site.client);
  expect(await context.cookies()).toMatchObject([{ secure: true }]);
  await follow(page, 'Set up monitoring');
  await page.getByLabel('Prometheus URL').fill(prometheus.url);
  await page.getByText('Credentials, headers and certificates').click();
  await page.getByLabel('Certificate').fill(readFileSync(prometheus.caFile, 'utf8'));
  await press(page, 'Connect');
  await expect(page.getByRole('alert')).toContainText('needs credentials');
  await expectRefusal(faults, 400);
  await page.getByLabel('User').fill(prometheus.user);
  await page.getByRole('textbox', { name: 'Password' }).fill(prometheus.password);
  await press(page, 'Connect');
  await expect(panel(page, 'What was found')).toContainText(/services6: /);

  await page.getByLabel('False criticals a day').fill('0.5');
  await press(page, 'Run the backtest');
  await expect(
    panel(page, 'What it would have said')
      .getByRole('row', { name: /ongoing/ })
      .first(),
  ).toBeVisible();
  await expect(panel(page, 'What it would have said')).toContainText(prometheus.suspect);
  await expect(panel(page, 'Your own alerts')).toContainText('SloBreached');
  await expectAccessible(page);

  await press(page, 'Start watching');
  await expect(page.getByText('This monitor notifies nobody')).toBeVisible();
  expect(await site.client.getMonitor('prometheus')).toMatchObject({
    criticalsPerDay: 0.5,
    stepSeconds: STEP,
  });
  hook.status = 503;
  await press(page, 'Add a target');
  await dialog(page).getByLabel('Name').fill('on-call');
  await dialog(page).getByLabel('Kind').selectOption('webhook');
  await dialog(page).getByLabel('URL').fill(hook.url);
  await dialog(page).getByRole('textbox', { name: 'Signing secret' }).fill('0123456789abcdef');
  await press(page, 'Save the target');
  await expect(page.getByLabel('Notify on-call')).toBeChecked();

  await follow(page.getByRole('navigation', { name: 'Sections' }), /^Home/);
  const undelivered = page.getByRole('alert').filter({ hasText: 'not reaching on-call' });
  await expect(undelivered).toContainText('It replied 503');
  await follow(page, 'Check the target');
  await press(page, 'Test');
  await press(page, 'Send a test alert');
  await expect(dialog(page).getByRole('alert')).toContainText('did not get the test');
  await expectRefusal(faults, 422);
  hook.status = 200;
  await press(page, 'Send a test alert');
  await expect(dialog(page)).toContainText('Webhook accepted it');
  expect(hook.alerts).toContainEqual(expect.objectContaining({ kind: 'test', status: 'firing' }));
});

test("an alert's link outlasts signing in, and its verdict goes into a retrained version", async ({
  page: first,
  context,
  site,
  prometheus,
  hook,
}) => {
  const alertOf = () =>
    hook.alerts.find(({ incident, service }) => incident && service === prometheus.suspect);
  await expect.poll(alertOf).toBeDefined();
  await first.goto(alertOf().link);
  await expect(first.getByRole('heading', { name: 'Sign in to Forewarn' })).toBeVisible();
  // A link in a terminal opens in a tab of its own.
  const page = await context.newPage();
  await page.goto((await site.client.createSignInLink()).url);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(
    `Incident in ${prometheus.suspect}`,
  );
  await expect(panel(page, `Telemetry of ${prometheus.suspect}`)).toContainText(
    /latency usually .*ms/,
  );
  await press(page, 'Confirm');
  await press(page, 'Confirm incident');
  await expect(page.getByText('Reviewed by admin')).toBeVisible();

  await page.goto('/live/prometheus/model');
  await press(page, 'Retrain');
  await page.getByLabel('Epochs').fill('1');
  await press(page, 'Start retraining');
  await expect(panel(page, 'Candidates')).toContainText(/succeeded|failed/);
  await expect(panel(page, 'Candidates')).toContainText('prometheus v1');
  await press(page, 'Choose a shadow');
  await page.getByLabel('Version').selectOption('prometheus v1');
  await press(page, 'Save');
  await expect(panel(page, 'Shadow')).toContainText('prometheus v1 scores beside production');
  await expectAccessible(page);
});

test('makes a monitor for OTLP, whose token works until it is revoked, and deletes it', async ({
  page,
  site,
  faults,
}) => {
  await signIn(page, site.client);
  await page.goto('/setup?source=otlp');
  await page.getByRole('textbox', { name: 'Name' }).fill('shop');
  await press(page, 'Continue');
  await press(page, 'Make a token');
  await press(page, 'Make the token');
  const snippet = panel(page, 'Send it telemetry');
  await expect(snippet).toContainText('Bearer%20fw_');
  const [, token] = /Bearer%20([\w-]+)/.exec(await snippet.innerText());
  await expect(snippet).toContainText(`ENDPOINT=${site.env.FOREWARN_PUBLIC_URL}/monitors/shop`);
  const sample = { service: 'web', kind: 'cpu', value: 1, timeSeconds: Date.now() / 1000 };
  const send = () =>
    otlpSender({ url: `${site.url}/monitors/shop`, token }).send({ samples: [sample] });
  await send();
  await page.reload();
  await expect(tile(page, 'Telemetry')).toContainText('ago');

  await follow(page, 'Settings');
  await press(page.getByRole('row', { name: /shop-collector/ }), 'Revoke');
  await press(page, 'Revoke the token');
  await expect(page.getByRole('row', { name: /shop-collector/ })).toContainText('revoked');
  await expect(send()).rejects.toThrow(/revoked/);
  await press(page, 'Make a token');
  await dialog(page).getByRole('textbox', { name: 'Name' }).fill('reviewer');
  await dialog(page).getByLabel('submit').check();
  await press(page, 'Make the token');
  await expect(dialog(page)).toContainText('fw_');
  expect((await site.client.listTokens())[0]).toMatchObject({ scopes: ['read', 'submit'] });

  await page.goto('/live/shop/settings');
  await press(page, 'Delete the monitor');
  await page.getByLabel('Type shop').fill('shop');
  await press(page, 'Delete shop');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Home');
  await expect(page.getByRole('link', { name: 'shop', exact: true })).toHaveCount(0);
  // The page may have asked for the monitor once more as it left.
  await page.close();
  expect(faults.splice(0).filter((text) => !text.includes('status of 404'))).toEqual([]);
});
