// Discovery, on real servers, gives what the same series give when they are read from a file.
import { readFileSync } from 'node:fs';
import { parseYaml } from '@forewarn/contracts';
import {
  counter,
  EXPORTER_CASES,
  gauge,
  kubelet,
  MEMORY,
  podA,
  podB,
  web,
} from '@forewarn/test/exporter-cases.ts';
import { startPrometheus, testsPrometheus } from '@forewarn/test/prometheus.ts';
import { serveVictoriaMetrics, testsVictoriaMetrics } from '@forewarn/test/victoria-metrics.ts';
import { Places } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  createPrometheusClient,
  findPastIncidents,
  formatQueries,
  parseQueries,
  planQueries,
  readHistory,
  readServiceSeries,
} from '../src/index.ts';

const FILES_ONLY = /network|calls|duration/;
const STEPS = 24;
const BEGIN = 60 * Math.floor(Date.now() / 60_000) - 3600;
const PERIOD = { fromSeconds: BEGIN, toSeconds: BEGIN + 15 * STEPS };

/** A series that has a value only in the steps that `isThere` picks. */
const during = (isThere, series) => [...series, isThere];
const firstHalf = (step) => step < STEPS / 2;
const secondHalf = (step) => !firstHalf(step);
const node = { job: 'node', instance: 'db-1:9100' };
const disk = (mountpoint, fstype, free) => [
  gauge('node_filesystem_avail_bytes', { ...node, mountpoint, fstype }, free),
  gauge('node_filesystem_size_bytes', { ...node, mountpoint, fstype }, 100),
];
const cut = `${'a'.repeat(53)}-7d9cx7k2p`;

const CASES: typeof EXPORTER_CASES = [
  ...EXPORTER_CASES,
  [
    "a rollout's old pods and containers linger no longer than the rate window",
    [
      during(firstHalf, gauge(MEMORY, kubelet(podA, 'app'), 9)),
      during(firstHalf, gauge(MEMORY, kubelet(podB, 'app', '/old'), 9)),
      gauge(MEMORY, kubelet(podB, 'app'), 5),
      gauge(MEMORY, kubelet(cut, 'app'), 1),
    ],
    { 'web/mem': 5, [`${cut.slice(0, 53)}/mem`]: 1 },
  ],
  [
    'pods that one job scrapes are named by their own labels',
    [
      ...[podA, podB].map((pod) => counter('http_requests_total', { job: 'pods', pod }, 1)),
      counter(
        'http_requests_total',
        { job: 'pods', pod: 'x-0', app_kubernetes_io_name: 'cart' },
        3,
      ),
    ],
    { 'web/workload': 2, 'cart/workload': 3 },
  ],
  [
    'histograms with different bounds are pooled',
    [
      ...[
        ['0.1', 0],
        ['0.2', 6],
        ['+Inf', 6],
      ].map(([le, rate]) => counter('http_request_duration_seconds_bucket', { ...web, le }, rate)),
      ...[
        ['1000', 0],
        ['2000', 4],
        ['+Inf', 4],
      ].map(([le, rate]) =>
        counter('rpc_server_duration_milliseconds_bucket', { ...web, le }, rate),
      ),
    ],
    { 'web/latency-50': 0.18333, 'web/latency-90': 1.75, 'web/latency-99': 1.975 },
  ],
  [
    "VictoriaMetrics's buckets, a summary, and metrics that are named for their kind",
    [
      counter('request_duration_seconds_bucket', { ...web, vmrange: '1.000e-01...2.000e-01' }, 5),
      counter('request_duration_seconds_bucket', { ...web, vmrange: '1.000e+00...2.000e+00' }, 5),
      ...[1, 3].map((value) =>
        gauge(
          'http_request_duration_seconds',
          { job: 'cart', instance: value, quantile: '0.9' },
          value,
        ),
      ),
      gauge('latency_ms', { service: 'pay' }, 250),
      counter('errors_total', { service: 'pay' }, 2),
    ],
    {
      'web/latency-50': 0.2,
      'web/latency-90': 1.8,
      'web/latency-99': 1.98,
      'cart/latency-90': 2,
      'pay/latency-90': 0.25,
      'pay/error': 2,
    },
  ],
  [
    'a machine is a service, and the monitoring is none',
    [
      ...['0', '1'].flatMap((cpu) =>
        ['user', 'idle'].map((mode) =>
          counter('node_cpu_seconds_total', { ...node, cpu, mode }, 0.5),
        ),
      ),
      gauge('node_memory_MemTotal_bytes', node, 8),
      gauge('node_memory_MemAvailable_bytes', node, 3),
      ...[disk('/', 'ext4', 60), disk('/data', 'xfs', 20), disk('/snap', 'squashfs', 0)].flat(),
      gauge('node_exporter_build_info', node, 1),
      gauge('process_resident_memory_bytes', node, 1),
      counter('prometheus_http_requests_total', { job: 'prometheus', code: '200' }, 1),
    ],
    Object.fromEntries(
      Object.entries({
        cpu: 1,
        mem: 5,
        'mem-limit': 8,
        disk: 0.8,
        'disk-limit': 1,
      }).map(([kind, value]) => [`host-db-1/${kind}`, value]),
    ),
  ],
];

const deployment = (name, spec, generation) =>
  [firstHalf, secondHalf].flatMap((half, i) => [
    during(half, gauge('kube_deployment_spec_replicas', { deployment: name }, spec[i])),
    during(
      half,
      gauge('kube_deployment_status_observed_generation', { deployment: name }, generation[i]),
    ),
  ]);
const sent = (job, namespace, host) =>
  counter('http_client_requests_total', { job, namespace, host }, 1);
const meshCall = (from, to, rate) =>
  counter(
    'istio_requests_total',
    {
      reporter: 'destination',
      source_workload: 'web',
      source_workload_namespace: from,
      destination_workload: 'cart',
      destination_workload_namespace: to,
      namespace: 'istio-system',
    },
    rate,
  );
const EVENTS = {
  copies: [
    ...Object.entries({ shop: 1, 'a-staging': 50 }).flatMap(([namespace, rate]) => [
      ...['web', 'cart'].map((job) => counter('http_requests_total', { job, namespace }, rate)),
      counter(
        'traces_spanmetrics_calls_total',
        { service: 'pay', span_kind: 'SERVER', k8s_namespace_name: namespace },
        rate,
      ),
      sent('web', namespace, 'cart'),
      sent('cart', namespace, 'pay.shop.svc'),
    ]),
    during(
      firstHalf,
      gauge('app_build_info', { job: 'web', namespace: 'a-staging', version: '1' }, 1),
    ),
    during(
      secondHalf,
      gauge('app_build_info', { job: 'web', namespace: 'a-staging', version: '2' }, 1),
    ),
    gauge('app_build_info', { job: 'web', namespace: 'shop', version: '2' }, 1),
  ],
  mesh: [
    ...['shop', 'dev'].map((namespace) => gauge(MEMORY, { ...kubelet(podA, 'app'), namespace }, 1)),
    meshCall('shop', 'shop', 1),
    meshCall('dev', 'dev', 2),
    meshCall('dev', 'shop', 4),
  ],
  lateCall: [
    ...['web', 'cart', 'pay'].map((job) => counter('http_requests_total', { job }, 1)),
    sent('web', '', 'cart'),
    during(secondHalf, sent('web', '', 'pay')),
  ],
  newcomer: [
    counter('http_requests_total', { ...web, namespace: 'shop' }, 1),
    during(secondHalf, counter('http_requests_total', { ...web, namespace: 'outlet' }, 9)),
  ],
  shop: [
    counter('http_requests_total', { ...web, code: '200' }, 4),
    during(secondHalf, gauge('http_requests_total', { ...web, code: '500' }, 8)),
    // A job that was relabelled has new series, whose counts are old.
    ...['200', '500'].flatMap((code) => [
      during(firstHalf, gauge('http_requests_total', { job: 'cart', code }, 900)),
      during(secondHalf, gauge('http_requests_total', { job: 'cart', code, team: 'a' }, 900)),
    ]),
    counter('http_requests_total', { job: 'pay', code: '200' }, 1),
    gauge('up', { job: 'pay', instance: '10.0.0.7:8080' }, 1),
    ...[
      ['cart.shop.svc', 80],
      ['10.0.0.7', 8080],
      ['example.com', 443],
    ].map(([server_address, server_port]) =>
      counter(
        'http_client_request_duration_seconds_count',
        { ...web, server_address, server_port },
        1,
      ),
    ),
    during(firstHalf, gauge('target_info', { ...web, service_version: '1' }, 1)),
    during(secondHalf, gauge('target_info', { ...web, service_version: '2' }, 1)),
    // Neither a new replica nor a new service is a release.
    gauge('target_info', { job: 'cart', instance: 'a', service_version: '1' }, 1),
    during(
      secondHalf,
      gauge('target_info', { job: 'cart', instance: 'b', service_version: '1' }, 1),
    ),
    during(secondHalf, gauge('target_info', { job: 'pay', service_version: '1' }, 1)),
    ...[firstHalf, secondHalf].map((half, i) =>
      during(half, gauge('process_start_time_seconds', { job: 'restarted' }, 1e9 + 60 * i)),
    ),
    ...deployment('edited', [2, 2], [4, 5]),
    ...deployment('scaled', [2, 3], [4, 5]),
  ],
  slow: [
    counter('http_requests_total', web, 4),
    during(
      (step) => step % 4 === 0,
      counter('container_cpu_usage_seconds_total', kubelet(podA, 'app'), 2),
    ),
  ],
  breach: [0.1, 2].map((value, i) =>
    during(i ? secondHalf : firstHalf, gauge('latency', web, value)),
  ),
  unknown: [gauge('queue_depth', web, 1)],
};

/** `scale` is how many of the server's units of time make a second. */
const samples = (scale) =>
  [...CASES.map(([, all], i) => [i, all]), ...Object.entries(EVENTS)].flatMap(
    ([example, all]: any) =>
      all.flatMap(([{ __name__, ...labels }, first, second, isThere = () => true]) => {
        const pairs = Object.entries({ ...labels, example }).filter(([, value]) => value !== '');
        const series = `${__name__}{${pairs.map(([name, value]) => `${name}="${value}"`)}}`;
        return range(STEPS + 1)
          .filter(isThere)
          .map((i) => `${series} ${first + i * (second - first)} ${scale * (BEGIN + 15 * i)}`);
      }),
  );

function planOf(client, example, more = {}, period = PERIOD) {
  const selection = { presets: [], namespaces: [], labels: { example: `${example}` }, ...more };
  return planQueries(client, selection, period, { defaultSeconds: 15 });
}

async function lastValues(client, sets, seconds = PERIOD.toSeconds, places = new Places()) {
  const grid = { startSeconds: seconds, stepSeconds: 15, length: 1 };
  const { series } = await readServiceSeries(client, sets, grid, places);
  return Object.fromEntries(
    series.map((s) => [`${s.service}/${s.kind}`, Number(s.values[0].toPrecision(5))]),
  );
}

async function checkMeanings(client) {
  for (const [example, [name, , meant]] of CASES.entries()) {
    const expected = Object.fromEntries(
      Object.entries(meant).filter(([key]) => !FILES_ONLY.test(key)),
    );
    if (Object.keys(expected).length === 0) {
      await expect(planOf(client, example), name).rejects.toThrow(/returned nothing/);
      continue;
    }
    const { sets } = await planOf(client, example, { stepSeconds: 15 });
    const found = await lastValues(client, sets);
    // Only discovery counts the processes.
    if (/JVM/.test(name)) expected['web/replicas'] = 2;
    // OpenTelemetry's requests have no label for errors until one fails.
    if (/both conventions/.test(name)) expected['web/error'] = 0;
    // Its two pods restart in every step.
    if (/kube-state/.test(name)) expected['web/release'] = 2;
    expect.soft(found, name).toEqual(expected);
    expect(
      Math.max(...sets[0]!.metrics.flatMap((q) => q.promql.map((text) => text.length))),
    ).toBeLessThan(3000);
    const saved = parseQueries(parseYaml(formatQueries(sets[0]!, 15), 'saved'), 'saved');
    expect.soft(await lastValues(client, [saved]), `${name}, from its file`).toEqual(found);
  }
}

async function checkEvents(client) {
  const { recording, calls } = await readHistory(client, await planOf(client, 'shop'), PERIOD);
  const risen = (kind) =>
    recording.series
      .filter((s) => s.kind === kind && s.values.some((value) => value > 0))
      .map((s) => [
        s.service,
        [...recording.times].filter((_, row) => s.values[row]! > 0).map((t) => (t - BEGIN) / 15),
      ]);
  expect.soft(risen('error')).toEqual([['web', [12, 13, 14]]]);
  expect.soft(risen('release')).toEqual([
    ['edited', [12]],
    ['restarted', [12]],
    ['web', [12]],
  ]);
  expect.soft(calls).toEqual([
    { caller: 'web', callee: 'cart' },
    { caller: 'web', callee: 'pay' },
  ]);

  const slow = await planOf(client, 'slow');
  expect(slow).toMatchObject({
    stepSeconds: 15,
    windowSeconds: 32,
    discovery: { slowestScrapeSeconds: 60 },
  });
  expect(await lastValues(client, slow.sets, PERIOD.toSeconds - 15)).toEqual({
    'web/workload': 4,
    'web/cpu': 2,
  });
}

async function checkCopies(client) {
  const history = async (example, more = {}) =>
    readHistory(client, await planOf(client, example, more), PERIOD);
  const callsOf = ({ calls }) =>
    calls.map(({ caller, callee }) => `${caller} > ${callee}`).toSorted();
  const copies = await history('copies');
  expect
    .soft(callsOf(copies))
    .toEqual([
      'cart > pay',
      'cart.a-staging > pay',
      'web > cart',
      'web.a-staging > cart.a-staging',
    ]);
  const released = copies.recording.series.filter(({ kind }) => kind === 'release');
  expect.soft(released.map(({ service }) => service)).toEqual(['web.a-staging']);
  const grid = { startSeconds: PERIOD.toSeconds, stepSeconds: 15, length: 1 };
  const drawn = await client.queryRange(copies.promql.get('web.a-staging_workload'), grid);
  expect.soft(drawn.map(({ values }) => Math.round(values[0]))).toEqual([50]);
  expect
    .soft(callsOf(await history('mesh')))
    .toEqual(['web > cart', 'web.dev > cart', 'web.dev > cart.dev']);

  const { sets } = await planOf(client, 'copies', { namespaces: ['a-staging'] });
  expect
    .soft(await lastValues(client, sets))
    .toEqual({ 'web/workload': 50, 'cart/workload': 50, 'pay/workload': 50 });

  // The queries are from before the second namespace, as a running monitor's are.
  const early = { ...PERIOD, toSeconds: BEGIN + 120 };
  const plan = await planOf(client, 'newcomer', {}, early);
  const places = new Places();
  await lastValues(client, plan.sets, early.toSeconds, places);
  expect
    .soft(await lastValues(client, plan.sets, PERIOD.toSeconds, new Places(places.sightings)))
    .toEqual({ 'web/workload': 1, 'web.outlet/workload': 9 });
}

describe.runIf(testsPrometheus)('on Prometheus', () => {
  let server, client;
  beforeAll(async () => {
    server = await startPrometheus(samples(1));
    const access = { ...server, ca: readFileSync(server.caFile, 'utf8') };
    client = createPrometheusClient(access, { onWarning: expect.unreachable });
  });
  afterAll(() => server?.stop());

  test('each exporter means what it does in a file', () => checkMeanings(client));
  test('finds first errors, releases, calls and scrape intervals', () => checkEvents(client));
  test('copies of a service keep their own calls, releases and names', () => checkCopies(client));

  test('a call is not known before it is made', async () => {
    const calls: any[] = [];
    const onPiece = async (piece) => void calls.push(...piece.calls);
    await readHistory(client, await planOf(client, 'lateCall'), PERIOD, { onPiece });
    expect(calls.map(({ callee, timeSeconds }) => [callee, timeSeconds - BEGIN])).toEqual([
      ['cart', 30],
      ['cart', 60],
      ['pay', 360],
    ]);
  });

  test('a native histogram gives requests, errors and percentiles', async () => {
    const labels = { ...web, __name__: 'http_request_duration_seconds', example: 'native' };
    // In schema 0, bucket 1 holds (1, 2] and bucket 2 holds (2, 4].
    await server.writeHistograms(
      [
        ['200', 1, 3],
        ['500', 2, 1],
      ].map(([code, bucket, perSecond]: any) => ({
        labels: { ...labels, code },
        points: range(1, 49).map((i) => ({
          seconds: BEGIN + 1800 + 15 * i,
          bucket,
          count: 15 * i * perSecond,
        })),
      })),
    );
    const period = { fromSeconds: BEGIN + 1800, toSeconds: BEGIN + 2520 };
    const { sets } = await planOf(client, 'native', {}, period);
    expect(await lastValues(client, sets, period.toSeconds)).toEqual({
      'web/workload': 4,
      'web/error': 1,
      'web/latency-50': 1.6667,
      'web/latency-90': 3.2,
      'web/latency-99': 3.92,
    });
  });

  test('finds data that lies between its probes of a long period', async () => {
    const month = { fromSeconds: BEGIN - 30 * 86_400, toSeconds: BEGIN + 3000 };
    expect((await planOf(client, 'slow', {}, month)).discovery).toMatchObject({
      scrapeSeconds: 15,
    });
  });

  test('a series can be drawn alone by its own PromQL', async () => {
    const { promql } = await readHistory(client, await planOf(client, 0), PERIOD);
    const grid = { startSeconds: PERIOD.toSeconds, stepSeconds: 15, length: 1 };
    const drawn = await client.queryRange(promql.get('web_workload'), grid);
    expect(drawn.map(({ values }) => Math.round(values[0]))).toEqual([31]);
  });

  test('a breach of the SLO is an incident', async () => {
    const slo = { latency: 1, errorRatio: null, entryServices: [] };
    const wanted = { namespaces: [], labels: {}, period: PERIOD, alerts: [], slo };
    const { labels } = await findPastIncidents(client, await planOf(client, 'breach'), wanted);
    expect(labels).toMatchObject([{ failureSeconds: BEGIN + 180, endSeconds: PERIOD.toSeconds }]);
  });

  test('refuses what it does not know, with the names that the server has', async () => {
    await expect(planOf(client, 'unknown')).rejects.toThrow(
      /has no metric of a service.* It has queue_depth\. /,
    );
  });
});

test.runIf(testsVictoriaMetrics)('on VictoriaMetrics', async () => {
  const url = await serveVictoriaMetrics(samples(1000));
  const client = createPrometheusClient({ url }, { onWarning: expect.unreachable });
  await checkMeanings(client);
  await checkEvents(client);
  await checkCopies(client);
});
