// A monitor with nothing set, as someone on call meets it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createClient } from '@forewarn/client';
import { otlpSender } from '@forewarn/replay';
import { formatTime } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { expect, expectAccessible, panel, press, signIn, test } from './fixtures.ts';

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
  await expect(page.getByText('New alerts for pdf are muted')).toBeVisible();
  await expectAccessible(page);

  await press(page, 'Retire');
  await press(page, 'Retire service');
  await expect.poll(missing).toEqual([]);

  await press(page, 'SLO and budgets');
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
