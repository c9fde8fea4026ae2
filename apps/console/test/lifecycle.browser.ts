// One install, from an upload to a confirmed incident. Each test goes on from the one before.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeCase, writeDataset } from '@forewarn/simulator';
import { create } from 'tar';
import {
  expect,
  expectAccessible,
  expectRefusal,
  follow,
  panel,
  press,
  signIn,
  test,
} from './fixtures.ts';

const HTML_SERVICE = '<img src=x onerror=alert(1)>';
const HTML_NAME = '<b>Wide</b> & <script>alert(2)</script>';
const SIMULATION = { modalities: ['metrics'], stepSeconds: 5 } as any;

function renamePayment(dir) {
  for (const name of readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.csv'),
  )) {
    const file = join(dir, name);
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('payment', HTML_SERVICE));
  }
}

async function pick(page, label, option) {
  await page.getByRole('combobox', { name: label, exact: true }).fill(option);
  await page.getByRole('option', { name: option, exact: true }).click();
}

async function register(page, button) {
  await press(page, button);
  await press(page.getByRole('dialog'), 'Register');
  await expect(panel(page, 'Lineage')).toContainText('shop@1');
}

async function answer(page, button, reason, submit) {
  await press(page, button);
  await page.getByRole('dialog').getByLabel('Reason').fill(reason);
  await press(page.getByRole('dialog'), submit);
}

const status = (page, text) => expect(page.locator('h1 + span')).toHaveText(text);
const production = async (site) => (await site.client.getModel('shop')).productionVersion;

test.describe.configure({ mode: 'serial' });
test.beforeEach(({ page, site }) => signIn(page, site.client));

test('a dataset is uploaded, or refused with the cause, and its cases can be seen', async ({
  page,
  site,
  faults,
}) => {
  const [cwd, file] = [join(site.dir, 'shop'), join(site.dir, 'shop.tar.gz')];
  await writeDataset(cwd, { seed: 1, incidents: 30, healthy: 3, ...SIMULATION });
  renamePayment(cwd);
  await create({ cwd, file, gzip: true }, ['.']);

  await page.goto('/datasets');
  await press(page, 'Upload a dataset');
  await page.getByLabel('Name').fill('shop');
  await page.getByLabel('File').setInputFiles(join(cwd, 'incidents.csv'));
  await press(page, 'Upload');
  await expect(page.getByRole('alert')).toContainText(/tar\.gz/);
  await expectRefusal(faults, 400);
  await page.getByLabel('File').setInputFiles(file);
  await press(page, 'Upload');
  await expect(panel(page, 'What was read')).toContainText('gateway');

  await press(panel(page, 'Cases'), 'Service');
  await page.getByRole('row').filter({ hasText: HTML_SERVICE }).first().getByRole('link').click();
  await expect(
    page.getByRole('img', { name: `cpu of ${HTML_SERVICE} over the case` }),
  ).toBeVisible();
  await expect(page.getByText(`began in ${HTML_SERVICE} at`)).toBeVisible();
});

test('a sweep from the form runs to its end, and its trials sort and compare', async ({
  page,
  site,
}) => {
  await page.goto('/sweeps/new');
  await page.getByLabel('Name', { exact: true }).fill(HTML_NAME);
  await page.getByLabel('Method').selectOption('grid');
  await press(page, 'Remove training.learningRate');
  await page.getByLabel('Values of network.hidden').fill('16');
  await pick(page, 'Add a parameter', 'alarm.clearSeconds');
  await page.getByLabel('Values of alarm.clearSeconds').fill('15, 20');
  await page.getByLabel('training.epochs').fill('5');
  await pick(page, 'Add a setting', 'training.windowsPerEpoch');
  await page.getByRole('textbox', { name: 'training.windowsPerEpoch' }).fill('1600');
  await press(page, 'Start the sweep');

  await expect(page.getByRole('heading', { level: 1 })).toHaveText(HTML_NAME);
  await status(page, 'running');
  await status(page, 'succeeded');
  const [{ best, config }] = await site.client.listSweeps();
  expect(config).toEqual({ training: { epochs: 5, windowsPerEpoch: 1600 } });
  const rows = panel(page, 'Leaderboard').locator('tbody tr');
  await expect(rows.first()).toContainText(`Trial ${best.trial}${best.mean.toFixed(3)}`);

  await press(page, 'alarm.clearSeconds');
  await page.reload();
  await expect(rows.locator('td:nth-child(6)')).toHaveText(['20', '15']);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    press(page, 'Download CSV'),
  ]);
  expect(readFileSync(await download.path(), 'utf8')).toContain('alarm.clearSeconds');

  for (const row of await rows.all()) await row.getByRole('checkbox').click();
  await follow(page, 'Compare 2');
  await expect(panel(page, 'Config differences').locator('tbody tr')).toHaveText([
    'alarm.clearSeconds2015',
  ]);
});

test('a version is promoted through the gate, and rolled back', async ({ page, site }) => {
  for (const [i, { id }] of (await site.client.listExperiments()).entries()) {
    await page.goto(`/experiments/${id}`);
    await register(page, 'Register as a model');
    await answer(page, 'Promote', `reason ${i + 1}`, `Promote v${i + 1}`);
    await status(page, 'production');
  }
  expect(await production(site)).toBe(2);

  await follow(page, 'shop');
  await answer(page, 'Roll back', HTML_NAME, 'Roll back to v1');
  await expect(page.getByText('v1 is in production.')).toBeVisible();
  expect(await production(site)).toBe(1);
  await follow(page, 'History');
  for (const text of [
    'Rolled back to v1, in place of v2',
    HTML_NAME,
    'The gate passed v2',
    'reason 1',
  ])
    await expect(page.getByText(text)).toBeVisible();
});

test('an experiment from YAML that warns late is refused by the gate, unless forced', async ({
  page,
  site,
  faults,
}) => {
  const yaml = (alarm) =>
    `name: "${HTML_NAME}"\ndataset: shop\nconfig:\n  network: {hidden: 16}\n  training: {epochs: 5, windowsPerEpoch: 1600}\n  alarm: ${alarm}`;
  await page.goto('/experiments/new?editor=YAML');
  await page.getByRole('textbox', { name: 'YAML' }).fill(yaml('{persist: 150}'));
  await press(page, 'Start the experiment');
  await expect(page.getByRole('alert')).toContainText('unknown key "alarm.persist"');
  await expectRefusal(faults, 400);
  await page.getByRole('textbox', { name: 'YAML' }).fill(yaml('{persistSeconds: 150}'));
  await press(page, 'Start the experiment');
  await status(page, 'succeeded');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText(HTML_NAME);

  await register(page, 'Register as a model');
  await answer(page, 'Promote', 'a drill', 'Promote v3');
  await expect(page.getByRole('row', { name: /Failures warned of/ }).last()).toContainText(
    'regressed',
  );
  await expectRefusal(faults, 422);
  await expectAccessible(page);
  expect(await production(site)).toBe(1);
  await page.getByLabel('Promote it anyway').check();
  await press(page, 'Promote v3');
  await status(page, 'production');
  expect((await site.client.listHistory('shop'))[0]).toMatchObject({
    forced: true,
    reason: 'a drill',
  });
});

test('a rollback waits for its user to see what changed after its dialog opened', async ({
  page,
  site,
}) => {
  await page.goto('/models/shop');
  await press(page, 'Roll back');
  await site.client.rollBack('shop');
  await site.client.promote('shop', { version: 2 });
  await expect(page.getByText('v2 is in production.')).toBeVisible();
  await page.getByLabel('Reason').fill('   ');
  await expect(page.getByLabel('Reason')).toHaveJSProperty('validationMessage', 'Give a reason.');
  await page.getByLabel('Reason').fill('too late');
  await expect(page.getByRole('dialog')).toContainText('Promoted v2, in place of v1, by');
  await expect(page.getByRole('button', { name: 'Roll back to v1' })).toBeDisabled();
  await press(page, 'Go on from v2');
  const sent = page.waitForRequest(/\/rollback$/);
  await press(page, 'Roll back to v1');
  expect((await sent).postDataJSON()).toMatchObject({ expectedVersion: 2, toVersion: 1 });
  await expect(page.getByText('v1 is in production.')).toBeVisible();
});

test('a running experiment shows its losses, and can be cancelled and retried', async ({
  page,
  site,
}) => {
  const config = { network: { hidden: 8 }, training: { epochs: 10_000, windowsPerEpoch: 320 } };
  const { id } = await site.client.submitExperiment({ dataset: 'shop', config });
  await page.goto(`/experiments/${id}`);
  await expect(page.getByRole('img', { name: 'The loss after each epoch' })).toBeVisible();
  await expect(page.getByText(/epoch \d+ of 10000.* left/)).toBeVisible();
  for (const [verb, then] of [
    ['Cancel', 'cancelled'],
    ['Retry', /queued|running/],
    ['Cancel', 'cancelled'],
  ]) {
    await press(page, verb);
    await press(page.getByRole('dialog'), `${verb} experiment`);
    await status(page, then);
  }
});

test('a live warning names its service, with evidence, and is confirmed', async ({
  page,
  site,
}) => {
  await follow(page, 'Set up the monitor');
  await press(page, 'Choose a model');
  await page.getByRole('dialog').getByLabel('Model').selectOption('shop');
  await press(page, 'Save');
  await follow(page, 'Status');
  await expect(panel(page, 'Risk over time')).toBeVisible();

  const dir = join(site.dir, 'tonight');
  const { endSeconds } = await writeCase(dir, {
    seed: 3,
    fault: { service: 'payment', kind: 'memory-leak', harmful: true },
    ...SIMULATION,
  });
  expect(endSeconds, 'the fault must last until the case ends').toBeNull();
  renamePayment(dir);
  await site.succeed(['replay', dir, '--now']);
  await expect(page.locator('dt:text("Look at") + dd')).toHaveText(HTML_SERVICE);
  await expect(panel(page, 'Evidence')).toContainText(`gateway → checkout → ${HTML_SERVICE}`);
  await expect(panel(page, 'Service map').locator('text', { hasText: HTML_SERVICE })).toBeVisible();
  const chart = page.getByRole('img', { name: /^Risk and/ });
  await chart.hover({ position: { x: (await chart.boundingBox()).width - 90, y: 100 } });
  await expect(chart).toContainText(HTML_SERVICE);

  const [alert] = (await site.client.listAlerts({ status: 'firing' })).filter(
    ({ incident }) => incident,
  );
  await page.goto(alert.link);
  await press(page, 'Confirm');
  await expect(page.getByRole('combobox', { name: 'Service at fault' })).toHaveValue(HTML_SERVICE);
  await page.getByLabel('Kind of fault').fill('memory-leak');
  await page.getByLabel('Note').fill(HTML_NAME);
  await expectAccessible(page);
  await press(page, 'Confirm incident');
  await status(page, 'confirmed');
  expect(await site.client.getIncident(alert.incident)).toMatchObject({
    verdict: 'confirmed',
    service: HTML_SERVICE,
    fault: 'memory-leak',
    note: HTML_NAME,
  });
});

for (const [colorScheme, width] of [
  ['light', 1440],
  ['dark', 800],
])
  test(`every view opens by its URL, fits and is accessible: ${colorScheme}, ${width} wide`, async ({
    page,
    site,
  }) => {
    const [{ id: sweep }] = await site.client.listSweeps();
    const ids = (await site.client.listExperiments({ sweep })).map(({ id }) => id);
    const [{ id: incident }] = await site.client.listIncidents();
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    for (const path of [
      '/',
      ...['', '/default/model', '/default/settings'].map((rest) => `/live${rest}`),
      '/settings',
      '/incidents',
      `/incidents/${incident}`,
      ...['', '/shop', '/shop/case?case=case-001'].map((rest) => `/datasets${rest}`),
      ...['?trials=shown', `/new?like=${ids[0]}`, `/compare?ids=${ids}`].map(
        (rest) => `/experiments${rest}`,
      ),
      ...['', '/evaluation', '/replay', '/config?keys=all'].map(
        (tab) => `/experiments/${ids[0]}${tab}`,
      ),
      ...['', '/new', `/${sweep}`].map((rest) => `/sweeps${rest}`),
      ...['', '/shop', '/shop/graph', '/shop/history', '/shop/versions/2'].map(
        (rest) => `/models${rest}`,
      ),
    ]) {
      await page.goto(path);
      await expectAccessible(page);
      await expect(page.getByRole('heading', { level: 1 })).not.toHaveText(/Not found|failed/);
      await expect(page.locator('main img, main script')).toHaveCount(0);
      expect(
        await page.evaluate(() => document.documentElement.scrollWidth),
        path,
      ).toBeLessThanOrEqual(width);
    }
  });
