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
import { range } from 'd3-array';
import { describe, expect, test } from 'vitest';
import { mappingSchema } from '../src/index.ts';
import { csv, prometheus, read, T } from './reading.ts';

const _ = NaN;
const readReply = async (all, options?) =>
  (await read({ 'metrics.json': prometheus(...all) }, options)).series;
const lastOf = (series) =>
  Object.fromEntries(Object.entries<any>(series).map(([name, values]) => [name, values.at(-1)]));

test.each(EXPORTER_CASES)('%s', async (_name, all, expected) => {
  const released = 'web/restarts' in expected && { 'web/release': 1 };
  expect(lastOf(await readReply(all))).toEqual({ ...expected, ...released });
});

describe('over time', () => {
  const mem = (labels, ...values) => [{ __name__: MEMORY, ...labels }, ...values];

  test('scaling out is no rise in memory, and a leak in one replica is', async () => {
    const all = [mem(kubelet(podA, 'app'), 5, 5, 5), mem(kubelet(podB, 'app'), null, 4, 9)];
    expect(await readReply(all)).toEqual({ 'web/mem': [5, 5, 9] });
  });

  test.each([MEMORY, 'container_memory_rss'])(
    "a restarted container's %s takes the place of the one that lingers",
    async (__name__) => {
      const series = await readReply([
        mem({ ...kubelet(podA, 'app', '/old'), __name__ }, 9, 9, 9, 9),
        mem({ ...kubelet(podA, 'app', '/new'), __name__ }, null, null, 2, 3),
      ]);
      expect(Object.values(series)).toEqual([
        [9, 9, 2, 3],
        [_, _, 1, _],
      ]);
    },
  );

  test.each([
    ['an upgrade', 'http_server_duration_count', 'http_server_request_duration_seconds_count'],
    ['a rollback', 'http_server_request_duration_seconds_count', 'http_server_duration_count'],
  ])('%s leaves one series, though the old one lingers', async (_name, before, after) => {
    const all = [
      [{ __name__: before, ...web }, 0, 15, 30, 30, 30],
      [{ __name__: after, ...web }, null, null, 0, 30, 60],
    ];
    expect(await readReply(all)).toEqual({ 'web/workload': [_, 1, 1, 2, 2] });
  });

  test('the first errors count, unless all of the series are new', async () => {
    const requests = (status, ...values) => [
      { __name__: 'http_requests_total', ...web, status },
      ...values,
    ];
    const all = [requests('200', 900, 915, 930, 945), requests('500', null, null, 30, 30)];
    expect((await readReply(all))['web/error']).toEqual([_, 0, 2, 0]);
    const relabelled = [...all, requests('201', null, null, 9000, 9000)];
    expect((await readReply(relabelled))['web/error']).toEqual([_, 0, 0, 0]);
  });

  test.each([20, 30, 60])(
    'a counter scraped every %d s and queried every 15 s is steady',
    async (scrape) => {
      const counts = range(60).map(
        (i) => 10 * scrape * Math.floor((15 * Math.min(i, 48)) / scrape),
      );
      const rates = (await readReply([[{ __name__: 'requests_total', ...web }, ...counts]]))[
        'web/workload'
      ];
      expect(new Set(rates.slice(4, 49))).toEqual(new Set([10]));
      expect(rates.slice(52)).toEqual(Array(8).fill(0));
    },
  );

  test('a bucket is known by its bound, however that is spelled', async () => {
    const bucket = (le, ...values) => [{ __name__: 'latency_bucket', ...web, le }, ...values];
    const all = [
      bucket('1.0', null, null, 20, 30),
      bucket('1', 0, 10, 10, 10),
      bucket('+Inf', 0, 10, 20, 30),
    ];
    expect((await readReply(all))['web/latency-50']).toEqual([_, 0.5, 0.5, 0.5]);
  });
});

test.each([
  [
    'a unit in the name',
    'time,web_latency_ms,web_mem_mib',
    '250,2',
    { 'latency-90': 0.25, mem: 2097200 },
  ],
  [
    'and in the cell too',
    'time,web_latency_ms,web_mem_mib',
    '250 ms,2 KiB',
    { 'latency-90': 0.25, mem: 2048 },
  ],
  ['a name that is not understood', 'time,web_gc-pause-ms', '7', { 'gc-pause-ms': 7 }],
  [
    'sizes called totals',
    'time,web_mem,web_memory-total,web_swap-total',
    '1,8,2',
    { mem: 1, 'memory-total': 8, 'swap-total': 2 },
  ],
  ['a size alone', 'time,web_memory-total', '8', { 'memory-total': 8 }],
  [
    'a unit column',
    'time,service,metric,unit,value',
    'web,p99,microseconds,500',
    { 'latency-99': 0.0005 },
  ],
  [
    "InfluxDB's fields",
    '_time,service,_measurement,_field,_value',
    'web,disk,free,3',
    { 'disk-free': 3 },
  ],
  [
    'dotted labels',
    'time,service,metric,error.type,value',
    'web,requests,Timeout,3',
    { workload: 3, error: 3 },
  ],
])('in a table, %s', async (_name, header, cells, kinds) => {
  const { series } = await read({ 'metrics.csv': csv(header, [T, cells], [T + 15, cells]) });
  const expected = Object.entries(kinds).map(([kind, value]) => [`web/${kind}`, value]);
  expect(lastOf(series)).toEqual(Object.fromEntries(expected));
});

test("dataset.yaml's word on a metric or a service wins over the table", async () => {
  const mapping = mappingSchema.parse({
    metrics: { http_requests: 'hits', wait_ms: 'latency' },
    columns: { metrics: { service: 'team' } },
  });
  const labels = { ...kubelet(podA, 'app'), team: 'shop' };
  const all = [
    counter('http_requests_total', { team: 'shop' }, 2),
    gauge('wait_ms', { team: 'shop' }, 80),
    gauge(MEMORY, labels, 5),
  ];
  expect(lastOf(await readReply(all, { mapping }))).toEqual({
    'shop/hits': 2,
    'shop/latency-90': 80,
    'shop/mem': 5,
  });
});

const long = (length) =>
  'mail-'
    .repeat(12)
    .slice(0, length - 1)
    .concat('a');
test.each([
  ['backup-28492560-8tz4w', 'backup'],
  ['backup-1700000000-8tz4w', 'backup'],
  ['backup-28492560-3-8tz4w', 'backup'],
  ['agent-zw4xn', 'agent'],
  ['db-12', 'db'],
  ...[46, 47, 50, 56, 57].flatMap((length) =>
    ['7d9c6b5f4d', '28492560'].map((middle) => [
      `${`${long(length)}-${middle}-`.slice(0, 58)}x7k2p`,
      long(length),
    ]),
  ),
  [`${long(58)}x7k2p`, long(58)],
])('the pod %s is of %s', async (pod, service) => {
  const { series } = await read({ 'metrics.csv': csv('time,pod,cpu', [T, pod, 1]) });
  expect(Object.keys(series)).toEqual([`${service}/cpu`]);
});
