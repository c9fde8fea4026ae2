// OTLP requests, read as a file and by a monitor, which must agree.
import { resourceFromAttributes } from '@opentelemetry/resources';
import { JsonMetricsSerializer, ProtobufMetricsSerializer } from '@opentelemetry/otlp-transformer';
import {
  AggregationTemporality,
  AggregationType,
  MeterProvider,
  MetricReader,
} from '@opentelemetry/sdk-metrics';
import { range, sum } from 'd3-array';
import { afterEach, describe, expect, test, vi } from 'vitest';
import {
  Assembler,
  batchWriter,
  decodeOtlpRequest,
  NO_MAPPING,
  otlpMessage,
} from '../src/index.ts';
import { jsonLines, nanoseconds, otlp, read, T } from './reading.ts';

const _ = NaN;

function reduce(modality, body, encoding: 'json' | 'protobuf' = 'json') {
  const writer = batchWriter(modality, {
    afterSeconds: 0,
    untilSeconds: Infinity,
    admits: () => true,
  });
  const bytes = Buffer.from(encoding === 'json' ? JSON.stringify(body) : body);
  decodeOtlpRequest(bytes, modality, encoding, writer.sink);
  return writer.finish();
}

/** The series of the service `a`, by kind. */
async function readBoth(requests, batches = requests.map((r) => reduce('metrics', r).batch)) {
  const { series, times, recording } = await read({ 'metrics.jsonl': jsonLines(...requests) });
  const assembler = new Assembler({ mapping: NO_MAPPING, ignoreServices: [] });
  for (const batch of batches.toReversed()) assembler.add(batch);
  const live = {};
  times.forEach((time, row) => {
    const { step } = assembler.close(T + time, recording.stepSeconds, []);
    for (const [service, , kind, value] of step.values)
      (live[`${service}/${kind}`] ??= times.map(() => NaN))[row] = Number(
        Math.fround(value).toPrecision(5),
      );
  });
  expect(live).toEqual(series);
  return Object.fromEntries(Object.entries(series).map(([name, v]) => [name.replace('a/', ''), v]));
}

const point = (start, time, more) => ({
  startTimeUnixNano: nanoseconds(start),
  timeUnixNano: nanoseconds(time),
  ...more,
});
const counted = (aggregationTemporality) => (name, start, time, asDouble) => ({
  name,
  sum: {
    aggregationTemporality,
    isMonotonic: true,
    dataPoints: [point(start, time, { asDouble })],
  },
});
const [delta, cumulative] = [counted(1), counted(2)];
const gauge = (name, start, time, asDouble) => ({
  name,
  gauge: { dataPoints: [point(start, time, { asDouble })] },
});
const send = (...metrics) => otlp('Metrics', 'a', metrics);
const every5 = (count, make) => range(1, count + 1).flatMap((i) => make(5 * i));

describe('deltas', () => {
  test('that are not sent are zero while their sender is heard, and missing once it is not', async () => {
    const requests = every5(8, (t) =>
      [
        otlp('Metrics', 'b', [gauge('cpu', 0, t, 1)]),
        t > 25
          ? []
          : send(gauge('cpu', 0, t, 1), ...(t % 15 === 5 ? [delta('errors', t - 5, t, 10)] : [])),
      ].flat(),
    );
    expect((await readBoth(requests)).error).toEqual([2, 0, 0, 2, 0, 0, _, _]);
  });

  test('of a sender that has nothing else are zero while it is idle', async () => {
    const requests = [5, 10, 15, 200, 205].map((t) => send(delta('requests', t - 5, t, 50)));
    const { workload } = await readBoth(requests);
    // The fourth row repeats the third, since its export might only have been late.
    expect(workload).toEqual([10, 10, 10, 10, ...Array(35).fill(0), 10, 10]);
  });

  test.each([0, 2])('of two processes, %d s apart, add up, and a retry does not', async (apart) => {
    const requests = every5(5, (t) => [
      send(delta('requests', t - 5, t, 50)),
      send(delta('requests', t - 5, t, 50)),
      send(delta('requests', t - 5 - apart, t - apart, 25)),
    ]);
    expect((await readBoth(requests)).workload).toEqual([15, 15, 15, 15, 15]);
  });

  test("of one export count together, though a step's end falls between their times", async () => {
    const requests = every5(5, (t) =>
      send(gauge('cpu', 0, t - 0.001, 1), delta('requests', t - 4.999, t + 0.001, 50)),
    );
    expect((await readBoth(requests)).workload).toEqual(Array(6).fill(expect.closeTo(10, 1)));
  });

  test('that come once a minute hold their rate for that minute', async () => {
    const requests = every5(48, (t) => [
      ...['b', 'c'].map((other) => otlp('Metrics', other, [gauge('cpu', 0, t, 1)])),
      ...(t % 60 ? [] : [send(delta('requests', t - 60, t, 600))]),
    ]);
    expect((await readBoth(requests)).workload.slice(11)).toEqual(Array(37).fill(10));
  });
});

describe('a series is known by', () => {
  test('its start time, where processes share everything else', async () => {
    const requests = every5(8, (t) =>
      [-900, t > 20 ? 21 : -800].map((start) =>
        send(
          cumulative('requests', start, t, 10 * (t - Math.min(start, 20))),
          gauge('mem', start, t, 7),
        ),
      ),
    );
    expect(await readBoth(requests)).toEqual({
      workload: [_, ...Array(7).fill(20)],
      mem: Array(8).fill(7),
    });
  });

  test('its start time, which shows a restart after which the count is no lower', async () => {
    const points = [
      [-9, 5, 0],
      [-9, 10, 5],
      [11, 15, 50],
      [11, 20, 100],
    ];
    const requests = points.map((p) => send(cumulative('requests', p[0], p[1], p[2])));
    expect((await readBoth(requests)).workload).toEqual([_, 1, 10, 10]);
  });

  test('its attributes: the first errors of a process that began long ago count', async () => {
    const failed = (t) => {
      const metric: any = cumulative('requests', -900, t, 50);
      metric.sum.dataPoints[0].attributes = [{ key: 'status', value: { intValue: 500 } }];
      return metric;
    };
    const requests = every5(5, (t) =>
      send(cumulative('requests', -900, t, t), ...(t > 15 ? [failed(t)] : [])),
    );
    expect((await readBoth(requests)).error).toEqual([_, _, _, 10, 0]);
  });

  test('its scope', async () => {
    const requests = every5(2, (t) => {
      const request: any = send();
      request.resourceMetrics[0].scopeMetrics = ['x', 'y'].map((name) => ({
        scope: { name },
        metrics: [cumulative('jobs', 0, t, t)],
      }));
      return request;
    });
    expect((await readBoth(requests)).jobs).toEqual([_, 2]);
  });
});

test.each([
  ['http.server.duration', '', 1e3],
  ['http.server.requests', 'Milliseconds', 1e3],
  ['http_request_duration_ms', 'ms', 1e3],
  ['http_request_duration_seconds', 'us', 1e6],
  ['request_duration_nanoseconds', '', 1e9],
])('%s in "%s" is converted once', async (name, unit, perSecond) => {
  const buckets = { count: 2, explicitBounds: [perSecond, 2 * perSecond], bucketCounts: [0, 2, 0] };
  const histogram = { aggregationTemporality: 1, dataPoints: [point(0, 5, buckets)] };
  expect((await readBoth([send({ name, unit, histogram })]))['latency-50']).toEqual([1.5]);
});

test('a histogram with no bounds gives its mean, and no percentile of zero', async () => {
  const dataPoints = [point(0, 5, { count: 10, sum: 2500, bucketCounts: [10] })];
  const histogram = { aggregationTemporality: 1, dataPoints };
  expect(await readBoth([send({ name: 'http.server.requests', unit: 'ms', histogram })])).toEqual({
    workload: [2],
    'latency-mean': [0.25],
  });
});

describe('the JavaScript SDK', () => {
  afterEach(() => void vi.useRealTimers());

  test.each(['DELTA', 'CUMULATIVE'])(
    'with %s temporality gives what happened',
    async (temporality) => {
      vi.useFakeTimers({ toFake: ['Date'], now: 1000 * T });
      const reader = new (class extends MetricReader {
        async onShutdown() {}
        async onForceFlush() {}
      })({ aggregationTemporalitySelector: () => AggregationTemporality[temporality] });
      const meter = new MeterProvider({
        resource: resourceFromAttributes({ 'service.name': 'a' }),
        readers: [reader],
        views: [
          { instrumentName: 'rpc.*', aggregation: { type: AggregationType.EXPONENTIAL_HISTOGRAM } },
        ],
      }).getMeter('test');
      const calls = meter.createHistogram('rpc.server.call.duration', { unit: 'ns' });
      const exports: any[] = [];
      for (const t of range(5, 45, 5)) {
        vi.setSystemTime(1000 * (T + t - 4));
        for (const _call of range(50)) calls.record(3e9, { 'rpc.response.status_code': 'OK' });
        // A burst just before the export, where the SDK starts that point.
        vi.setSystemTime(1000 * (T + t) - 20);
        if (t === 20)
          for (const _call of range(10)) calls.record(3e9, { 'error.type': 'INTERNAL' });
        vi.setSystemTime(1000 * (T + t));
        exports.push((await reader.collect()).resourceMetrics);
      }
      const series = await readBoth(
        exports.map((e) =>
          JSON.parse(Buffer.from(JsonMetricsSerializer.serializeRequest(e)!).toString()),
        ),
        exports.map(
          (e) => reduce('metrics', ProtobufMetricsSerializer.serializeRequest(e), 'protobuf').batch,
        ),
      );
      expect(series.workload.slice(1)).toEqual([10, 10, 12, 10, 10, 10, 10]);
      expect(series.error.slice(1)).toEqual([0, 0, 2, 0, 0, 0, 0]);
      // The half-octave from 2.15 to 3.04 s.
      expect(new Set(series['latency-50'].slice(1))).toEqual(new Set([2.5922]));
    },
  );
});

describe('log records', () => {
  const line = (more) => ({ timeUnixNano: nanoseconds(1), body: { stringValue: 'x' }, ...more });
  const readLines = (lines) => read({ 'logs.json': JSON.stringify(otlp('Logs', 'a', lines)) });
  const map = (record) => ({
    kvlistValue: {
      values: Object.entries(record).map(([key, stringValue]) => ({ key, value: { stringValue } })),
    },
  });

  test.each([
    [{}, 0],
    [{ severityNumber: 0, severityText: 'INFO' }, 0],
    [{ severityNumber: 'SEVERITY_NUMBER_UNSPECIFIED' }, 0],
    [{ severityNumber: null, severityText: null }, 0],
    [{ severityText: 'error' }, 1],
    [{ severityNumber: 17, severityText: 'INFO' }, 1],
    [{ body: { stringValue: 'ERROR refused' } }, 1],
    [{ body: map({ level: 'error', msg: 'refused' }) }, 1],
  ])('%j has %d errors', async (fields, errors) => {
    expect((await readLines([line(fields)])).series['a/log-errors']).toEqual([errors / 5]);
  });

  test('with maps for bodies have the templates that their JSON would', async () => {
    const records = [{ msg: 'paid' }, { msg: 'refused' }, { event: 'lost' }, { user: 'x' }];
    const templatesOf = async (bodyOf) =>
      (await readLines(records.map((r) => line({ body: bodyOf(r) })))).recording.templates;
    expect(await templatesOf(map)).toHaveLength(4);
    expect(await templatesOf(map)).toEqual(
      await templatesOf((r) => ({ stringValue: JSON.stringify(r) })),
    );
  });

  test('that are bad cost only themselves, and are counted', async () => {
    const lines = [
      line({}),
      null,
      line({ timeUnixNano: 'soon' }),
      line({ severityText: [] }),
      ...Array(9).fill(line({})),
    ];
    const request: any = otlp('Logs', 'a', lines);
    request.resourceLogs[0].resource.attributes.push({ value: { stringValue: 'no key' } }, null);
    const { batch, refused } = reduce('logs', request);
    expect([batch.entries[4], refused.invalid]).toEqual([10, 3]);
    const { series, notes } = await read({ 'logs.json': JSON.stringify(request) });
    expect(sum(series['a/log-lines'])).toBe(10 / 5);
    expect(notes.filter((note) => /logs\.json.*skipped/.test(note))).toHaveLength(3);
  });

  test('with a Latin-1 byte in protobuf are read', () => {
    const type = otlpMessage('logs', 'Request');
    const request = otlp('Logs', 'a', [line({ body: { stringValue: 'caf#' } }), line({})]);
    const bytes = Buffer.from(type.encode(type.fromObject(request)).finish());
    bytes[bytes.indexOf('caf#') + 3] = 0xe9;
    const { batch, refused } = reduce('logs', bytes, 'protobuf');
    expect([batch.entries.length / 5, refused.invalid]).toEqual([2, 0]);
  });
});

test('one bad point costs one point', () => {
  const metric = gauge('cpu', 0, 5, 1);
  metric.gauge.dataPoints.push(
    point(0, 10, { asDouble: {} }),
    point(0, 15, { asDouble: null, asInt: '2' }),
  );
  const { batch, refused } = reduce('metrics', send(metric, { gauge: metric.gauge }));
  expect([batch.entries[4], batch.entries[9], refused.invalid]).toEqual([1, 2, 2]);
});

test('a malformed resource costs only itself, and a request with no other is refused', () => {
  const request: any = send(gauge('cpu', 0, 5, 1));
  request.resourceMetrics.unshift({ scopeMetrics: 1 });
  const { batch, refused } = reduce('metrics', request);
  expect([batch.services, refused.invalid]).toEqual([['a'], 1]);
  request.resourceMetrics.pop();
  expect(() => reduce('metrics', request)).toThrow(/scopeMetrics/);
});
