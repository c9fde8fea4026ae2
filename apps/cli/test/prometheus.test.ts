// Imports from a real Prometheus, backfilled with made-up series in each exporter's shape.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { resolveConfig } from '@forewarn/contracts';
import { inspectDataset, readIncidents } from '@forewarn/dataset';
import {
  createPrometheusClient,
  importPrometheus,
  parseQueries,
  planQueries,
  readServiceSeries,
} from '@forewarn/sources';
import { formatTime } from '@forewarn/telemetry';
import { folderWith } from '@forewarn/test/folders.ts';
import { startPrometheus, testsPrometheus } from '@forewarn/test/prometheus.ts';
import { serveVictoriaMetrics, testsVictoriaMetrics } from '@forewarn/test/victoria-metrics.ts';
import { range } from 'd3-array';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const HOUR = 3600;
const NOW = Date.now() / 1000;
const BEGIN = Math.floor(NOW / (4 * HOUR)) * 4 * HOUR - 24 * HOUR;
const at = (hours) => formatTime(BEGIN + hours * HOUR);

function exportedSamples() {
  const lines: string[] = [];
  const gauge = (name, labels, value, untilSeconds = 2 * HOUR) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${text}"`);
    for (let t = 0; t <= untilSeconds; t += 60)
      lines.push(`${name}{${pairs}} ${value(t)} ${BEGIN + t}`);
  };
  const counter = (name, labels, perSecond, until?) =>
    gauge(name, labels, (t) => perSecond * t, until);
  // Half the requests take under 0.1 s and the rest under 0.2 s: the median is 0.1 s, P90 0.18 s.
  const histogram = (name, labels, perSecond, unit, until?) => {
    for (const [le, share] of [
      [0.1 * unit, 0.5],
      [0.2 * unit, 1],
      ['+Inf', 1],
    ] as const)
      counter(`${name}_bucket`, { ...labels, le }, share * perSecond, until);
  };
  const always = NOW - BEGIN;

  for (const [pod, namespace] of [
    ['web-7d9c6b5f4d-x2x7k', 'shop'],
    ['web-7d9c6b5f4d-q8m4z', 'shop'],
    ['cart-5b8f9c7d6-hk2lp', 'shop'],
    ['cart-db-0', 'shop'],
    ['log-agent-zw4xn', 'system'],
    ['report-28512345-b7c9d', 'system'],
  ])
    for (const container of ['app', '']) {
      const labels = { namespace, pod, container };
      const until = container && namespace === 'shop' ? always : undefined;
      // The counter resets half an hour in.
      gauge(
        'container_cpu_usage_seconds_total',
        labels,
        (t) => 0.25 * (t > 1800 ? t - 1800 : t),
        until,
      );
      gauge('container_memory_working_set_bytes', labels, () => 1e8, until);
      gauge('container_sockets', labels, () => 7);
      counter('container_cpu_cfs_periods_total', labels, 10);
      counter('container_cpu_cfs_throttled_periods_total', labels, 1);
      counter('container_fs_reads_bytes_total', labels, 100);
      counter('container_fs_writes_bytes_total', labels, 200);
    }

  const call = (reporter, source_workload, destination_workload) => ({
    reporter,
    source_workload,
    destination_workload,
    destination_workload_namespace: 'shop',
  });
  for (const reporter of ['source', 'destination']) {
    const [toWeb, toCart] = [
      call(reporter, 'istio-ingressgateway', 'web'),
      call(reporter, 'web', 'cart'),
    ];
    counter('istio_requests_total', { ...toWeb, response_code: 200 }, 18, always);
    counter('istio_requests_total', { ...toWeb, response_code: 503 }, 2, always);
    histogram('istio_request_duration_milliseconds', toWeb, 20, 1000, always);
    for (const [grpc_response_status, rate] of [
      [0, 6],
      [5, 3],
      [14, 1],
    ])
      counter(
        'istio_requests_total',
        { ...toCart, response_code: 200, grpc_response_status },
        rate,
        always,
      );
    histogram('istio_request_duration_milliseconds', toCart, 10, 1000, always);
  }
  counter('istio_tcp_sent_bytes_total', call('destination', 'cart', 'cart-db'), 500, always);
  counter('istio_tcp_sent_bytes_total', call('source', 'cart', 'unknown'), 500, always);

  for (const [prefix, service, duration, unit] of [
    ['traces_span_metrics_', { service_name: 'Checkout_API' }, 'duration_milliseconds', 1000],
    ['traces_span_metrics_', { service_name: 'quote' }, 'duration_seconds', 1],
    ['', { service_name: 'email' }, 'duration_milliseconds', 1000],
    ['traces_spanmetrics_', { service: 'web' }, 'latency', 1],
  ] as const)
    for (const span_kind of ['SPAN_KIND_SERVER', 'SPAN_KIND_CLIENT']) {
      const labels = { ...service, span_kind };
      counter(`${prefix}calls_total`, { ...labels, status_code: 'STATUS_CODE_UNSET' }, 4);
      counter(`${prefix}calls_total`, { ...labels, status_code: 'STATUS_CODE_ERROR' }, 1);
      histogram(prefix + duration, labels, 5, unit);
    }

  for (const [client, server] of [
    ['user', 'shop'],
    ['shop', 'pay'],
  ]) {
    counter('traces_service_graph_request_total', { client, server }, 8);
    histogram('traces_service_graph_request_server_seconds', { client, server }, 8, 1);
  }
  counter('traces_service_graph_request_failed_total', { client: 'shop', server: 'pay' }, 2);

  gauge('queue_depth', { job: 'cart' }, () => 3, always);
  for (const [alertname, from, to] of [
    ['Watchdog', 0, 24],
    ['SlowShop', 10, 10.25],
    ['SlowShop', 10.5, 10.75],
    ['SlowShop', 14, 14.25],
    ['DiskFull', 18, 19],
  ] as const)
    for (let t = from * HOUR; t <= to * HOUR; t += 60)
      lines.push(`ALERTS{alertname="${alertname}",alertstate="firing"} 1 ${BEGIN + t}`);
  return lines;
}

const cwd = folderWith({
  'incidents.csv': [
    'start,failure,end,service,fault',
    `,${at(-2000)},,cart,`,
    `,${at(2)},,,`,
    `${at(15)},${at(15.1)},${at(15.25)},Cart,"=leak, slow"`,
    `,${at(17)},${at(17.25)},cart-db,`,
    `,${at(19)},,web,`,
    `,${at(19.5)},${at(19.75)},web,`,
    `${at(23)},,,cart,`,
  ].join('\n'),
  'one.csv': `failure\n${at(1.5)}`,
  'late.csv': `failure\n${at(4)}`,
  'old.csv': `failure\n${at(-2000)}`,
  'typo.csv': `failure,service\n${at(3)},kart`,
  'clock.yaml': `serviceLabel: job\nmetrics:\n  clock: queue_depth * 0 + time() - ${BEGIN}`,
  'absent.yaml': 'serviceLabel: job\nmetrics:\n  depth: queue_depth\n  lag: no_such_metric',
});

describe.runIf(testsPrometheus)('with a real Prometheus', () => {
  let server;
  beforeAll(async () => {
    server = await startPrometheus(exportedSamples());
  });
  afterAll(() => server?.stop());

  const connect = (access = {}) =>
    createPrometheusClient(
      { ...server, ca: readFileSync(server.caFile, 'utf8'), ...access },
      { onWarning: expect.unreachable },
    );
  const grid = { startSeconds: BEGIN + 1740, stepSeconds: 60, length: 3 };
  const period = { fromSeconds: BEGIN, toSeconds: BEGIN + HOUR };

  /** Each service's metrics, which must hold still across the counters' reset. */
  async function read(presets, narrower = {}) {
    const selection = { presets, namespaces: [], labels: {}, ...narrower };
    const { sets } = await planQueries(connect(), selection, period, { defaultSeconds: 60 });
    const services = {};
    for (const { service, kind, values } of (await readServiceSeries(connect(), sets, grid))
      .series) {
      const [value, ...others] = new Set([...values].map((v) => Number(v.toPrecision(6))));
      expect(others).toEqual([]);
      (services[service] ??= {})[kind] = value;
    }
    return services;
  }
  const pods = (n) => ({
    cpu: n * 0.25,
    mem: 1e8,
    throttling: 0.1,
    diskio: n * 300,
    socket: n * 7,
  });
  const requests = (workload, error) => ({
    workload,
    error,
    'latency-50': 0.1,
    'latency-90': 0.18,
    'latency-99': 0.198,
  });

  test.each([
    [
      'cadvisor',
      { web: pods(2), cart: pods(1), 'cart-db': pods(1), 'log-agent': pods(1), report: pods(1) },
    ],
    [
      'istio',
      { 'istio-ingressgateway': requests(20, 2), web: requests(20, 2), cart: requests(10, 1) },
    ],
    [
      'span-metrics',
      {
        'checkout-api': requests(5, 1),
        quote: requests(5, 1),
        email: requests(5, 1),
        web: requests(5, 1),
      },
    ],
    ['service-graph', { shop: requests(8, 0), pay: requests(8, 2) }],
  ])('the %s preset gives each service its metrics', async (preset, expected) => {
    expect(await read([preset])).toEqual(expected);
  });

  test('of two presets that know a service, the first counts', async () => {
    expect(await read(['span-metrics', 'istio'])).toMatchObject({
      web: requests(5, 1),
      cart: requests(10, 1),
    });
  });

  test('namespaces and labels narrow a preset, and are only ever text', async () => {
    expect(Object.keys(await read(['cadvisor'], { namespaces: ['system', 'x'] }))).toEqual([
      'log-agent',
      'report',
    ]);
    expect(await read(['cadvisor'], { labels: { pod: 'cart-db-0' } })).toEqual({
      'cart-db': pods(1),
    });
    for (const text of ['.*', 'shop|system', 'shop",pod!="', '\\', 'a\n"}) or vector(1) #']) {
      await expect(read(['cadvisor'], { namespaces: [text] })).rejects.toThrow(/returned nothing/);
      await expect(read(['cadvisor'], { labels: { namespace: text } })).rejects.toThrow(
        /returned nothing/,
      );
    }
  });

  test.each([
    ['sum(', /query "lag" of q.yaml: .* 400 .*parse error.*Correct the query/],
    ['container_sockets + on () container_sockets', /422 .*duplicate series/],
    ['queue_depth', /no label pod, but has \{__name__, job\}/],
    ['container_sockets', /several series for the service/],
  ])('the query %s is refused with its cause', async (lag, message) => {
    const set = parseQueries({ serviceLabel: 'pod', metrics: { lag } }, 'q.yaml');
    await expect(readServiceSeries(connect(), [set], grid)).rejects.toThrow(message);
  });

  test.each([
    [{ ca: undefined }, /certificate .* is not trusted .*--ca-file/],
    [{ password: 'wrong' }, /refused the credentials \(401\)/],
    [{ user: undefined, password: undefined }, /needs credentials \(401\)/],
  ])('access with %j is refused with its cause', async (access, message) => {
    await expect(connect(access).queryRange('1', grid)).rejects.toThrow(message);
  });

  function forewarn(
    line,
    { url = server.url, auth = ['--user', server.user], password = server.password } = {},
  ) {
    const args = ['dataset', 'import-prometheus', url, '--ca-file', server.caFile, ...auth];
    return spawnSync(process.execPath, [resolve('dist/cli.js'), ...args, ...line.split(' ')], {
      cwd,
      encoding: 'utf8',
      env: { FOREWARN_PROMETHEUS_PASSWORD: password },
    });
  }
  const text = (path) => readFileSync(join(cwd, path), 'utf8');

  test('imports a dataset that is ready to train', async () => {
    const { status, stdout, stderr } = forewarn(
      '--incidents incidents.csv --out shop --preset istio,cadvisor --namespace shop --lead-in 1h --json',
    );
    expect(status, stderr).toBe(0);
    expect(JSON.parse(stdout).warnings).toEqual([
      expect.stringMatching(/row 2: .*older than its retention/),
      expect.stringMatching(/row 7: .*clear of the incident before it/),
    ]);

    const report = await inspectDataset(join(cwd, 'shop'), resolveConfig());
    expect(report).toMatchObject({
      incidents: 5,
      services: ['cart', 'cart-db', 'istio-ingressgateway', 'web'],
      entry: { services: ['istio-ingressgateway'], from: 'graph' },
      skipped: [],
      trainable: { ok: true },
    });
    expect(report.kinds).toEqual(
      expect.arrayContaining(Object.keys({ ...pods(1), ...requests(1, 1) })),
    );
    expect(report.cases.flatMap((c) => (c.incident ? [c.incident.service] : []))).toEqual([
      null,
      'cart',
      'cart-db',
      'web',
      'cart',
    ]);
    expect(text('shop/dependencies.csv')).toBe(
      'caller,callee\ncart,cart-db\nistio-ingressgateway,web\nweb,cart\n',
    );
    expect(text('shop/incidents.csv')).toContain(`,cart,"'=leak, slow"`);
    const healthy = report.cases.filter((c) => !c.incident).map((c) => c.from);
    expect(healthy).toEqual([4, 8, 12, 15.5, 17.5, 21].map(at));
  });

  const period20 = `--from ${at(4)} --to ${at(24)} --namespace shop`;
  const casesOf = async (dir) => (await inspectDataset(join(cwd, dir), resolveConfig())).cases;

  test('with no list of incidents, takes them from chosen alerts, and keeps clear of the others', async () => {
    const { status, stderr } = forewarn(`${period20} --alerts SlowShop --out alerted`);
    expect(status, stderr).toBe(0);
    expect(stderr).toContain('their time is left out: DiskFull (1).');
    expect(
      text('alerted/incidents.csv')
        .trim()
        .split('\n')
        .slice(1)
        .map((row) => row.split(',').slice(1)),
    ).toEqual([
      ['', at(10), at(10.75 + 1 / 60), '', 'SlowShop'],
      ['', at(14), at(14.25 + 1 / 60), '', 'SlowShop'],
    ]);
    const healthy = (await casesOf('alerted')).filter((c) => !c.incident);
    expect(healthy.length).toBeGreaterThan(2);
    expect(healthy.filter((c) => c.from < at(19) && c.to > at(17.5))).toEqual([]);
  });

  test('with none at all, imports healthy time alone, at the scrape interval', async () => {
    const { status, stderr } = forewarn(`${period20} --out calm`);
    expect(status, stderr).toBe(0);
    expect(stderr).toContain('left out: SlowShop (3), DiskFull (1).');
    const cases = await casesOf('calm');
    expect(new Set(cases.map((c) => `${c.stepSeconds} ${Boolean(c.incident)}`))).toEqual(
      new Set(['60 false']),
    );
    expect(cases.filter((c) => c.from < at(14.25) && c.to > at(14))).toEqual([]);
  });

  test('imports a range of more than 11,000 points, each of them once', async () => {
    const { status, stderr } = forewarn(
      '--incidents late.csv --out long --preset istio --queries clock.yaml --step 1s --lead-in 3h',
    );
    expect(status, stderr).toBe(0);
    const long = (await inspectDataset(join(cwd, 'long'), resolveConfig())).cases[0]!;
    expect([long.from, long.rows, long.stepSeconds]).toEqual([at(1), 11_401, 1]);

    // The clock's value is its own time, so a lost, repeated or shifted point shows.
    const [header, ...rows] = text(`long/${long.name}/metrics.csv`)
      .trim()
      .split('\n')
      .map((line) => line.split(','));
    const clock = header!.indexOf('cart_clock');
    expect(rows.filter((row) => Date.parse(row[0]!) / 1000 - BEGIN !== Number(row[clock]))).toEqual(
      [],
    );
  });

  test('takes credentials from the URL, and neither shows nor stores them', () => {
    const secret = encodeURIComponent(server.password);
    const url = server.url.replace('//', `//${server.user}:${secret}@`);
    const { status, stdout, stderr } = forewarn(
      '--incidents one.csv --out graph --preset service-graph',
      { url, auth: [], password: '' },
    );
    expect(status, stderr).toBe(0);
    expect(text('graph/dependencies.csv')).toBe('caller,callee\nshop,pay\n');
    const files = readdirSync(join(cwd, 'graph'), { recursive: true }).filter((f) =>
      String(f).endsWith('.csv'),
    );
    expect([stdout, stderr, ...files.map((file) => text(`graph/${file}`))].join()).not.toMatch(
      /w0rd|127\.0/,
    );
  });

  test.each([
    [
      '--incidents old.csv --preset istio',
      /error: Prometheus has data now.*older than its retention/,
    ],
    [
      '--incidents one.csv --preset istio --label cluster=none',
      /error: preset istio returned nothing/,
    ],
    ['--incidents one.csv --preset istio,linkerd', /error: preset linkerd returned nothing/],
    ['--alerts Slow', /error: the alert "Slow" did not begin to fire.*SlowShop \(3\), DiskFull/],
    ['--incidents one.csv --queries absent.yaml', /error: absent.yaml returned nothing for lag/],
    [
      '--incidents typo.csv --preset istio',
      /error: typo.csv, row 2 names the service "kart".*cart, /,
    ],
  ])('%s fails with its cause, and leaves nothing', (line, message) => {
    const before = readdirSync(cwd);
    expect(forewarn(`${line} --out failed`)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(message),
    });
    expect(readdirSync(cwd)).toEqual(before);
  });
});

test.runIf(testsVictoriaMetrics)(
  'an import from VictoriaMetrics stops short of the points that it fills in',
  async () => {
    const now = Math.floor(Date.now() / 1000);
    const url = await serveVictoriaMetrics(
      range(-2400, 300).map((t) => `clock{service="cart"} ${t} ${1000 * (now + t)}`),
    );
    const dir = folderWith({ 'now.csv': `failure\n${formatTime(now - 10)}` });
    await importPrometheus(createPrometheusClient({ url }, { onWarning: expect.unreachable }), {
      sets: [parseQueries({ metrics: { clock: 'clock' } }, 'q.yaml')],
      labels: (await readIncidents(join(dir, 'now.csv'))).rows.map(({ label }) => label),
      out: join(dir, 'out'),
      stepSeconds: 5,
      leadInSeconds: 2000,
      aftermathSeconds: 1800,
      healthy: { totalSeconds: 0 },
      nowSeconds: Date.now() / 1000,
      onWarning: expect.unreachable,
    });
    const name = readdirSync(join(dir, 'out')).find((each) => each.startsWith('incident-'))!;
    const [, ...rows] = readFileSync(join(dir, 'out', name, 'metrics.csv'), 'utf8')
      .trim()
      .split('\n');
    const cells = rows.map((row) => row.split(','));
    expect(cells.map(([, value]) => Number(value))).toEqual(
      cells.map(([time]) => Date.parse(time!) / 1000 - now),
    );
    expect(Number(cells.at(-1)![1])).toBeGreaterThan(-40);
  },
);
