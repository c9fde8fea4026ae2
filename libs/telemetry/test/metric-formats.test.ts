import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { mappingSchema } from '../src/index.ts';
import { csv, jsonLines, nanoseconds, otlp, prometheus, read, T } from './reading.ts';

const _ = NaN;
const mapped = (yaml) => ({ mapping: mappingSchema.parse(yaml) });
const readMetrics = async (content, options) =>
  (await read({ [content[0] === '{' ? 'metrics.json' : 'metrics.csv']: content }, options)).series;

describe('the same samples', () => {
  const samples = [
    [0, 'web', 'cpu', 1],
    [15, 'web', 'cpu', 2.5],
    [0, 'user_db', 'mem', 2048],
    [15, 'user_db', 'mem', 4096],
  ];
  const header = 'time,service,metric,value';
  const long = (spell = (t) => T + t) =>
    csv(header, ...samples.map(([t, ...r]) => [spell(t), ...r]));
  const columnData = header.split(',').map((name, c) => ({
    name,
    data: samples.map((s) => (c ? s[c] : new Date(1000 * (T + s[0])))),
  }));
  const parquet = new Uint8Array(parquetWriteBuffer({ columnData }));
  const records = samples.map(([t, service, metric, value]) => ({
    time: nanoseconds(t),
    labels: { service },
    metric,
    value,
  }));
  const gauges = samples.map(([t, service, name, asDouble]) =>
    otlp('Metrics', service, [
      { name, gauge: { dataPoints: [{ timeUnixNano: nanoseconds(t), asDouble }] } },
    ]),
  );

  test.each(
    Object.entries({
      'in seconds': { 'metrics.csv': long() },
      'in milliseconds': { 'metrics.csv': long((t) => (T + t) * 1e3) },
      'in microseconds': { 'metrics.csv': long((t) => (T + t) * 1e6) },
      'in nanoseconds': { 'metrics.csv': long(nanoseconds) },
      'in ISO 8601': { 'metrics.csv': long((t) => new Date((T + t) * 1e3).toISOString()) },
      'as gzipped TSV': { 'metrics.tsv.gz': gzipSync(long().replaceAll(',', '\t')) },
      'as JSON Lines, with nanoseconds in strings': { 'metrics.jsonl': jsonLines(...records) },
      'as a JSON array': { 'metrics.json': `\uFEFF${JSON.stringify(records, null, 2)}` },
      'as wide JSON Lines': {
        'metrics.jsonl': jsonLines(
          { time: T, web_cpu: 1, user_db_mem: 2048 },
          { time: T + 15, user_db_mem: 4096, web_cpu: 2.5 },
        ),
      },
      'as Parquet': { 'metrics.parquet': parquet },
      'as gzipped Parquet': { 'metrics.parquet.gz': gzipSync(parquet) },
      'with a row for each service': {
        'metrics.csv': csv(
          'time,service,cpu,mem',
          [T, 'web,1,'],
          [T + 15, 'web,2.5,'],
          [T, 'user_db,,2048'],
          [T + 15, 'user_db,,4096'],
        ),
      },
      "as Grafana's panels": {
        'CPU usage-data-2023-08-26 18_00_00.csv': `\uFEFFsep=,\r\n"Time","web"\r\n2023-08-26 16:45:00,100%\r\n2023-08-26 16:45:15,250%`,
        'Memory-data-as-joinbyfield-2023-08-26 18_00_05.csv': `"Time","{pod=""user_db-0""}"\n${T}000,2 KiB\n${T + 15}000,4.00 KiB`,
      },
      "as Prometheus' replies": {
        'metrics/cpu.json': prometheus([{ service: 'web' }, 1, 2.5]),
        'metrics/more.json': prometheus([{ __name__: 'mem', app: 'user_db' }, 2048, 4096]),
      },
      'as OTLP, a request to a line': { 'metrics.json': jsonLines(...gauges) },
    }),
  )('%s', async (_name, files) => {
    const { times, series } = await read(files);
    expect(times).toEqual([0, 15]);
    expect(series).toEqual({ 'web/cpu': [1, 2.5], 'user_db/mem': [2048, 4096] });
  });
});

describe('counters', () => {
  const requests = (pod, ...values) => [{ __name__: 'http_requests_total', pod }, ...values];
  const [a, b] = ['web-5f55b6cf68-qmx8k', 'web-5f55b6cf68-jpzbd'];

  test.each([
    ['become rates', [requests(a, 1e12, 1e12 + 15, 1e12 + 45)], [_, 1, 2]],
    [
      'are summed over pods after a reset in one',
      [requests(a, 900, 915, 15), requests(b, 0, 30, 60)],
      [_, 3, 3],
    ],
    [
      'make no spike by first appearing at 1',
      [requests(a, 0, 15, 30, 45), requests(b, null, null, 1, 16)],
      [_, 1, 1, 2],
    ],
    [
      'nor by first appearing high',
      [requests(a, 0, 15, 30), requests(b, null, 9e6, 9e6)],
      [_, 1, 1],
    ],
    [
      'are missing at a stale marker, with no spike after',
      [requests(a, 0, 15, 'NaN', 45)],
      [_, 1, _, 1],
    ],
  ])('%s', async (name, all, expected) => {
    const released = name.includes('a reset in one') && { 'web/release': [NaN, NaN, 1] };
    expect(await readMetrics(prometheus(...all))).toEqual({
      ...released,
      'web/workload': expected,
    });
  });

  test('count errors by their status, and once although Istio reports them twice', async () => {
    const istio = (reporter, response_code, ...values) => [
      {
        __name__: 'istio_requests_total',
        destination_workload: 'web',
        app: 'other',
        reporter,
        response_code,
      },
      ...values,
    ];
    const reply = prometheus(
      istio('destination', '200', 0, 30),
      istio('destination', '503', 0, 15),
      istio('source', '200', 0, 30),
    );
    expect(await readMetrics(reply)).toEqual({ 'web/workload': [_, 3], 'web/error': [_, 1] });
  });

  test('are told by name or by dataset.yaml, never by growing', async () => {
    const file = csv(
      'time,a_mem,a_sent_total,a_jobs,a_slots_total',
      '0,10,10,10,10',
      '10,20,20,20,20',
    );
    const options = mapped({
      counters: ['jobs'],
      gauges: ['slots_total'],
      series: {
        a_sent_total: { service: 'a', metric: 'sent_total' },
        a_slots_total: { service: 'a', metric: 'slots_total' },
      },
    });
    expect(await readMetrics(file, options)).toEqual({
      'a/mem': [10, 20],
      'a/sent': [_, 1],
      'a/jobs': [_, 1],
      'a/slots-total': [10, 20],
    });
  });

  test('in OTLP are told by their declared type, and a flagged point is a gap', async () => {
    const sum = (name, aggregationTemporality, isMonotonic) => ({
      name,
      sum: {
        aggregationTemporality,
        isMonotonic,
        dataPoints: [10, 30, 60].map((asInt, i) => ({
          startTimeUnixNano: nanoseconds(10 * i - 10),
          timeUnixNano: nanoseconds(10 * i),
          asInt: `${asInt}`,
          flags: Number(i === 2),
          unknownField: true,
        })),
      },
    });
    const request = otlp('Metrics', 'a', [
      sum('done', 2, true),
      sum('sent', 1, true),
      sum('queue', 2, false),
    ]);
    expect(await readMetrics(JSON.stringify(request))).toEqual({
      'a/done': [_, 2, _],
      'a/sent': [1, 3, _],
      'a/queue': [10, 30, _],
    });
  });
});

describe('histograms become quantiles', () => {
  test('over all the pods together', async () => {
    const pod = (name, counts) =>
      ['0.1', '1', '+Inf'].map((le, i) => [
        { __name__: 'http_request_duration_seconds_bucket', pod: name, le },
        0,
        counts[i],
      ]);
    const count = [{ __name__: 'http_request_duration_seconds_count', pod: 'web-0' }, 0, 105];
    expect(
      await readMetrics(
        prometheus(...pod('web-0', [80, 80, 80]), ...pod('web-1', [0, 18, 20]), count),
      ),
    ).toEqual({
      'web/latency-50': [_, 0.0625],
      'web/latency-90': [_, 0.6],
      'web/latency-99': [_, 1],
      'web/workload': [_, 7],
    });
  });

  const interval = {
    startTimeUnixNano: nanoseconds(-10),
    timeUnixNano: nanoseconds(0),
    count: '10',
  };
  test.each([
    ['histogram', { explicitBounds: [100, 200], bucketCounts: ['0', '10', '0'] }, 0.15],
    // Index 14 at scale 1 runs from 128 to 181.
    [
      'exponentialHistogram',
      { scale: 1, positive: { offset: 13, bucketCounts: [0, 10] } },
      0.15451,
    ],
  ])("in seconds, from OTLP's %s in milliseconds", async (type, point, median) => {
    const body = { aggregationTemporality: 1, dataPoints: [{ ...interval, ...point }] };
    const request = otlp('Metrics', 'a', [
      { name: 'http.server.duration', unit: 'ms', [type]: body },
    ]);
    expect(await readMetrics(JSON.stringify(request))).toMatchObject({
      'a/latency-50': [median],
      'a/workload': [1],
    });
  });
});

test('pods scraped at their own moments add up, and their latencies average', async () => {
  const rows = [0, 15, 30].flatMap((t) => [
    [T + t + 2, 'web-0', 1, 0.1],
    [T + t + 9, 'web-1', 2, 0.3],
  ]);
  expect(await read({ 'metrics.csv': csv('time,pod,cpu,latency', ...rows) })).toMatchObject({
    times: [15, 30, 45],
    series: { 'web/cpu': [3, 3, 3], 'web/latency-90': [0.2, 0.2, 0.2] },
  });
});

test('a gap is missing, and is reported', async () => {
  const reply = prometheus(
    [{ __name__: 'cpu', app: 'a' }, 1, 1, null, null, null, 1, 1],
    [{ __name__: 'cpu', app: 'b' }, 1, 1, 1, 1, 1, 1, '+Inf'],
  );
  const { series, coverage } = await read({ 'metrics.json': reply });
  expect(series).toEqual({ 'a/cpu': [1, 1, 1, _, _, 1, 1], 'b/cpu': [1, 1, 1, 1, 1, 1, _] });
  expect(coverage[0]).toMatchObject({ service: 'a', seconds: 105, gaps: 1, missingSeconds: 30 });
});

test('dataset.yaml names unusual columns, metrics and services', async () => {
  const options = mapped({
    aliases: { 'Old-Web': 'web' },
    metrics: { heap_used: 'mem' },
    columns: { metrics: { time: 'When', service: 'who', metric: 'what', value: 'how much' } },
  });
  const file = csv(
    'when,who,what,how much',
    [T, 'old-web,heap_used,1'],
    [T + 1, 'old-web,heap_used,2'],
  );
  expect(await readMetrics(file, options)).toEqual({ 'web/mem': [1, 2] });
});

test('a late date settles day and month for the early ones', async () => {
  const rows = Array.from({ length: 300 }, (_row, h) => {
    const [day, hour] = [1 + Math.floor(h / 24), h % 24];
    return `${day}/08/2023 ${hour}:00,1`;
  });
  const { times } = await read({ 'metrics.csv': csv('time,a_cpu', ...rows) });
  expect(times[0] + T).toBe(Date.UTC(2023, 7, 1) / 1000);
});

const long = (...rows) => csv('time,service,metric,value', ...rows);
test.each(
  [
    [
      'a stray time',
      'metrics.csv',
      long([T, 'a,cpu,1'], [T + 1, 'a,cpu,1'], '86400,a,cpu,1', [T + 99, 'a,cpu,1']),
      /row 4: 1970-01-02T00:00:00Z is far from/,
    ],
    ['dates with no time', 'metrics.csv', long('2023-08-26,a,cpu,1'), /row 2: .* no time of day/],
    [
      'an ambiguous date',
      'metrics.csv',
      long('01/08/2023 10:00,a,cpu,1'),
      /day or the month first/,
    ],
    ['rounded times', 'metrics.csv', long('1.69307E+12,a,cpu,1', '1.69307E+12,b,cpu,1'), /rounded/],
    [
      'pods that are not told apart',
      'metrics.csv',
      long([T, 'a,cpu,1'], [T, 'a,cpu,2']),
      /Add the column that tells them apart/,
    ],
    [
      'an error reply',
      'metrics.json',
      '{"status":"error","errorType":"bad_data","error":"bad step"}',
      /error from Prometheus: bad step/,
    ],
    ['an empty reply', 'metrics.json', prometheus(), /no telemetry with values/],
    [
      'JSON that is cut short',
      'metrics.json',
      prometheus([{ app: 'a' }, 1]).slice(0, -2),
      /cut short/,
    ],
    ['endless nesting', 'metrics.json', '{"a":'.repeat(1e5), /nested more than 64 deep/],
    [
      'an endless row',
      'metrics.csv',
      `time,a_cpu\n1,"${'1'.repeat(5e6)}`,
      /row 2 is longer than 4 MB/,
    ],
    [
      'endless unpacking',
      'metrics.jsonl.gz',
      Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(1e7, ' ')))),
      /unpacks to more than 300 times/,
    ],
    [
      'half a gzip file',
      'metrics.csv.gz',
      gzipSync(long([T, 'a,cpu,1'])).subarray(0, 20),
      /not a whole gzip/,
    ],
    ['UTF-16', 'metrics.csv', Buffer.from('time,a_cpu\n1,1', 'utf16le'), /Save it as UTF-8/],
  ].map(([name, file, content, message]) => ({ name, file, content, message })),
)('$name is refused', ({ file, content, message }) =>
  expect(read({ [file]: content })).rejects.toThrow(message),
);
