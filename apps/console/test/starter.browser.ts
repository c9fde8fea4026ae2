// A monitor with nothing set, as someone on call meets it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createClient } from '@forewarn/client';
import { isAlarm } from '@forewarn/contracts';
import { otlpSender } from '@forewarn/replay';
import { formatTime } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { expect, expectAccessible, follow, panel, press, signIn, test, tile } from './fixtures.ts';

const [STEP, RELEASED, GONE_FROM, ACCEPTED] = [15, 180, 175, 200];
const random = randomLcg(0.3);

/** A release of `api` leaks, and slows it and `frontend` down. Two services are removed. */
function rowAt(row, timeSeconds) {
  const services = ['api', 'db', 'frontend', ...(row < GONE_FROM ? ['mailer', 'pdf'] : [])];
  const leakedRows = Math.max(0, Math.min(row + 1, ACCEPTED) - RELEASED);
  return services.flatMap((service) =>
    Object.entries({
      workload: 40 + random(),
      'latency-90': (0.1 + random() / 200) * (row > RELEASED + 1 && service !== 'db' ? 20 : 1),
      mem: 1e8 + (service === 'api' ? 3e7 * leakedRows : 0),
      'mem-limit': 1e9,
    }).map(([kind, value]) => ({ service, kind, value, timeSeconds })),
  );
}

test.describe.configure({ mode: 'serial' });

test('the starter explains an alarm, and a person retires, mutes, reviews and accepts', async ({
  page,
  site,
}) => {
  const { client } = site;
  const beginSeconds = STEP * Math.floor(Date.now() / 1000 / STEP) - 205 * STEP;
  const { send } = otlpSender({ url: site.url, token: site.token });
  async function feed(from, to) {
    await send({
      samples: range(from, to).flatMap((row) => rowAt(row, beginSeconds + STEP * row)),
    });
    await client.flushMonitor('default');
  }
  const monitor = () => client.getMonitor('default');
  const missing = async () => (await monitor()).health.map(({ service }) => service);

  writeFileSync(join(site.dir, 'calls.csv'), 'caller,callee\nfrontend,api\n');
  await site.succeed('monitor set default --silence 300s --dependencies calls.csv');
  await site.succeed(
    `monitor release default api --at ${formatTime(beginSeconds + STEP * RELEASED)}`,
  );
  await site.succeed('monitor maintenance start default 1h --service pdf');
  await feed(0, 20);
  await expect.poll(async () => (await monitor()).latest).not.toBeNull();
  await feed(20, ACCEPTED);
  await expect.poll(missing).toEqual(['mailer', 'pdf']);
  expect(await site.succeed('monitor alerts')).toMatch(/firing, muted +missing .* pdf/);
  await site.succeed('monitor retire default pdf');
  await expect.poll(missing).toEqual(['mailer']);

  await signIn(page, client);
  await page.goto('/live/default');
  await expect(panel(page, 'Evidence')).toContainText('api memory reaches its limit');
  await expect(panel(page, 'Evidence')).toContainText('api was released at');
  await expect(panel(page, 'Evidence')).toContainText('api → frontend');
  await expect(panel(page, 'Evidence').getByRole('row').nth(1)).toContainText(/\d (ms|s|MiB)/);
  await expect(panel(page, 'Telemetry of api')).toContainText(
    /api memory usually .*MiB, limit 954 MiB/,
  );
  await expect(page.getByText('New alerts for pdf are muted')).toBeVisible();
  await expectAccessible(page);

  await press(page, 'Retire');
  await press(page, 'Retire service');
  await expect.poll(missing).toEqual([]);

  await follow(page.getByRole('navigation', { name: 'Views' }), 'Settings');
  await expect(page.getByRole('row', { name: 'mailer retired' })).toBeVisible();
  await press(page, 'End');
  await press(page, 'End the window');
  await expect.poll(monitor).toMatchObject({ maintenance: [] });
  await press(page, 'Add a window');
  await page.getByRole('dialog').getByLabel('Services').fill('db, mailer');
  await press(page, 'Mute alerts');
  await expect.poll(monitor).toMatchObject({ maintenance: [{ services: ['db', 'mailer'] }] });

  await press(page, 'Edit SLO and budgets');
  await page.getByLabel('Latency SLO').fill('30');
  await press(page, 'Save');
  await expect.poll(monitor).toMatchObject({ sloLatency: 30, warningsPerDay: null });

  const [{ id }] = await client.listIncidents();
  const { token } = await client.createToken({ name: 'colleague', scopes: ['submit'] });
  await createClient({ url: site.url, token }).dismissIncident(id);
  expect((await site.forewarn(`incident confirm ${id} --revision 0`)).stderr).toMatch(/colleague/);
  expect(await site.succeed(`incident confirm ${id} --revision 1`)).toMatch(/confirmed by admin/);

  await press(page, 'Accept as normal');
  await press(page, 'Accept');
  await expect(page.getByRole('dialog')).toHaveCount(0);
  await feed(ACCEPTED, ACCEPTED + 3);
  await expect.poll(async () => (await client.getIncident(id)).alarm.resolvedAt).not.toBeNull();
});

test('a past moment is one moment, in any range, by the keyboard too, and a hole has no score', async ({
  page,
  site,
}) => {
  const scores = (await site.client.listScores('default')).toReversed();
  const place = scores.findLastIndex(
    ({ state }, i) => isAlarm(state) && !isAlarm(scores[i - 1].state),
  );
  const [calm, alarm] = [scores[place - 1], scores[place]];
  async function expectMoment({ time, state }) {
    const shown = `${time.slice(0, 10)} ${time.slice(11, 19)} UTC`;
    await expect(page.getByText(`This is ${shown}`)).toBeVisible();
    await expect(panel(page, 'Suspects')).toContainText(`At ${shown}`);
    await expect(tile(page, 'State')).toHaveText(state);
  }
  await signIn(page, site.client);
  await page.goto(`/live/default?at=${calm.time}`);
  await expectMoment(calm);
  await page.getByRole('slider', { name: 'Moment in the chart' }).press('ArrowRight');
  await expectMoment(alarm);

  // A week's chart keeps one score of each 25 minutes.
  await page.goto(`/live/default?at=${calm.time}`);
  const week = page.waitForResponse(/everySeconds=1512/);
  await page.getByText('7d', { exact: true }).click();
  await week;
  await expectMoment(calm);

  await page.goto(`/live/default?range=3h&at=${calm.time}`);
  await expectMoment(calm);
  const chart = page.getByRole('img', { name: /^Risk and/ });
  await chart.click({ position: { x: (await chart.boundingBox()).width - 40, y: 120 } });
  await expect(tile(page, 'State')).toHaveText('no score');
  await expect(panel(page, 'Suspects')).toContainText('no score for this time');
  await press(page, 'Back to live');
  await expect(tile(page, 'Telemetry')).toContainText('ago');
});

test('when requests hang, ages go on and a notice says so, until the server answers again', async ({
  page,
  site,
}) => {
  await page.clock.install();
  await signIn(page, site.client);
  await page.goto('/live/default');
  await expect(tile(page, 'Telemetry')).toContainText(' ago');
  let hangs = true;
  await page.route('**/api/v1/**', (route) => hangs || route.continue());
  await page.waitForRequest(/monitors\/default$/);
  await page.clock.fastForward(20_000);
  await expect(page.getByRole('alert')).toContainText('may no longer be true');
  await page.clock.fastForward(3 * 3_600_000);
  await expect(tile(page, 'Telemetry')).toHaveText('3 h ago');
  hangs = false;
  await expect(async () => {
    await page.clock.fastForward(31_000);
    await expect(page.getByRole('alert')).toHaveCount(0, { timeout: 3000 });
  }).toPass();
});

test('on a phone, the evidence and the verdict are on the first screen', async ({ page, site }) => {
  const [{ id }] = await site.client.listIncidents();
  await page.setViewportSize({ width: 390, height: 844 });
  await signIn(page, site.client);
  expect((await page.getByRole('banner').boundingBox()).height).toBeLessThan(60);
  await follow(page, 'Incidents');
  await expect(page.getByRole('button', { name: 'Dismiss' }).first()).toBeInViewport({ ratio: 1 });
  await page.goto(`/incidents/${id}`);
  await expect(page.getByRole('button', { name: 'Dismiss' })).toBeInViewport({ ratio: 1 });
  await expect(panel(page, 'Evidence').getByRole('row').nth(1)).toBeInViewport({ ratio: 1 });
  await press(page, 'Menu');
  await follow(page, 'Settings');
  await expect(page.getByRole('link', { name: 'Datasets' })).toBeHidden();
  await expectAccessible(page);
});
