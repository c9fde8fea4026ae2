// The backtest, from a real Prometheus that holds a simulated day, to its report in a real browser.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AxeBuilder } from '@axe-core/playwright';
import { compare } from '@forewarn/backtest';
import { runCli } from '@forewarn/servers/cli.ts';
import { freePort } from '@forewarn/servers/process.ts';
import { simulateHistory } from '@forewarn/simulator';
import { formatTime } from '@forewarn/telemetry';
import { folderWith } from '@forewarn/test/folders.ts';
import { serveHttp } from '@forewarn/test/http-server.ts';
import { startPrometheus, testsPrometheus } from '@forewarn/test/prometheus.ts';
import { scraper } from '@forewarn/test/scraped-history.ts';
import { chromium } from '@playwright/test';
import { range } from 'd3-array';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';

const HOUR = 3600;
const CHROMIUM = process.env.CHROMIUM ?? '/usr/bin/chromium';
const HOSTILE = '<img src=x onerror=alert(1)>';
const cwd = folderWith({
  'night/metrics.csv': [
    'time,web_latency,web_workload,db_latency,db_workload',
    ...range(200).map((row) => {
      const slowed = (row >= 150 && row < 170 ? 20 : 1) * (1 + (row % 5) / 50);
      return `${1.7e9 + 60 * row},${0.05 + 0.05 * slowed},10,${0.05 * slowed},10`;
    }),
  ].join('\n'),
  'night/dependencies.csv': 'caller,callee\nweb,db',
});
const backtest = (line, env = {}) => runCli(`backtest ${line}`, { cwd, env });

describe.runIf(testsPrometheus)('of a Prometheus', () => {
  const history = simulateHistory({
    seed: 3,
    systemSeed: 1,
    services: 6,
    stepSeconds: 60,
    durationSeconds: 8 * HOUR,
    // A day old, so that it lies between the probes of a week.
    beginSeconds: HOUR * Math.floor(Date.now() / 1000 / HOUR) - 30 * HOUR,
    faults: [
      { atSeconds: 6 * HOUR, kinds: ['growing-delay'], harmful: true, buildUpSeconds: 1200 },
    ],
  });
  const { times } = history.recording;
  const [fault] = history.faults;
  let server, result;
  beforeAll(async () => {
    const unrelated = range(3).map(
      (i) => `ALERTS{alertname="${HOSTILE}",alertstate="firing"} 1 ${times[120 + i]}`,
    );
    server = await startPrometheus([
      ...range(times.length).flatMap(scraper(history)),
      ...unrelated,
    ]);
    const access = `--user ${server.user} --ca-file ${server.caFile}`;
    const { code, stdout, stderr } = await backtest(
      `--prometheus ${server.url} ${access} --out report.html --json`,
      { FOREWARN_PROMETHEUS_PASSWORD: server.password },
    );
    expect(code, stderr).toBe(0);
    result = JSON.parse(stdout);
  });
  afterAll(() => server?.stop());

  test('finds the system, names the fault, and sets it beside the alerts', () => {
    expect(result.found).toMatchObject({ stepSeconds: 60, entryServices: history.entryServices });
    expect(Object.keys(result.found.services)).toHaveLength(6);
    const alarm = result.alarms.find(({ service }) => service === fault!.service);
    expect(alarm.start > formatTime(fault!.startSeconds) && alarm.start < alarm.end).toBe(true);
    expect(result.alerts).toMatchObject([
      { name: HOSTILE, start: formatTime(times[120]!), outcome: 'missed' },
      { name: 'SloBreached', outcome: 'preceded' },
    ]);
  });

  test.runIf(existsSync(CHROMIUM) || process.env.FOREWARN_TEST_SERVERS)(
    'writes a report that loads nothing, is accessible, and shows text as text',
    async () => {
      const browser = await chromium.launch({ executablePath: CHROMIUM });
      onTestFinished(() => browser.close());
      const page = await (await browser.newContext()).newPage();
      const requested: string[] = [];
      page.on('request', (request) => requested.push(request.url()));
      const url = pathToFileURL(join(cwd, 'report.html')).href;
      await page.goto(url);
      expect(requested).toEqual([url]);
      expect(await page.locator('td').first().textContent()).toBe(HOSTILE);
      expect(await page.locator('img, script').count()).toBe(0);
      expect(await page.content()).not.toMatch(/w0rd|NaN|undefined/);
      await page.locator('td a').click();
      expect(await page.locator('article:target').textContent()).toMatch(/usually [\d.]+ ms/);
      expect(
        (await page.locator('article:target .curve').first().boundingBox())!.height,
      ).toBeGreaterThan(30);
      expect((await new AxeBuilder({ page }).analyze()).violations.map(({ id }) => id)).toEqual([]);
    },
  );
});

test('of a case, with no options, writes backtest.html', async () => {
  const { code, stdout, stderr } = await backtest('night');
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(
    /1 alarm in [^]* db +\w+ p90 latency [\d.]+ s, usually 5\d.* ms[^]*backtest\.html/,
  );
  expect(readdirSync(cwd)).toContain('backtest.html');
});

test('a server that is down or behind a login is named as such', async () => {
  const login = await serveHttp((_request, response) =>
    response.writeHead(302, { Location: '/login?secret=1' }).end(),
  );
  const [down, gated] = await Promise.all(
    [`http://127.0.0.1:${await freePort()}`, login].map((url) =>
      backtest(`--prometheus ${url} --json`),
    ),
  );
  expect(down).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/cannot reach Prometheus .*ECONNREFUSED/),
  });
  expect(gated).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/\/login, .*login page, give a bearer token/),
  });
});

test('an alert is preceded only by an alarm that was on, and a standing one is not compared', () => {
  const span = (fromSeconds, toSeconds, name = ''): any => ({ name, fromSeconds, toSeconds });
  const alarms = [span(1000, 3000), span(1500, 3000), span(5100, 5200), span(7000, 7100)];
  const alerts = [span(0, 9999, 'old'), span(2000, 2500), span(5000, 6000), span(8000, 8100)];
  expect(compare(alarms, alerts, span(0, 9999))).toMatchObject({
    alerts: [
      { outcome: 'preceded', leadSeconds: 500 },
      { outcome: 'followed', leadSeconds: -100 },
      { outcome: 'missed' },
    ],
    standing: ['old'],
    added: [alarms[3]],
  });
});
