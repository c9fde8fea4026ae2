import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { writeCase } from '@forewarn/simulator';
import { encodeBatch, readPlayback } from '@forewarn/replay';
import { folderWith } from '@forewarn/test/folders.ts';
import { JsonMetricsSerializer, ProtobufMetricsSerializer } from '@opentelemetry/otlp-transformer';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { AggregationType, MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { randomLcg } from 'd3-random';
import { shuffler } from 'd3-array';
import { expect, test } from 'vitest';
import {
  Assembler,
  batchWriter,
  decodeOtlpRequest,
  NO_MAPPING,
  readCase,
  RECORDED_FILE,
  toTimeline,
} from '../src/index.ts';

const T = 1_700_000_000;
const NAMING = { mapping: NO_MAPPING, ignoreServices: [] };
const shuffle = shuffler(randomLcg(0.5));

function reduce(modality, body, encoding: 'json' | 'protobuf' = 'json', admission = {}) {
  const writer = batchWriter(modality, {
    afterSeconds: 0,
    untilSeconds: Infinity,
    admits: () => true,
    ...admission,
  });
  decodeOtlpRequest(Buffer.from(body), modality, encoding, writer.sink);
  return writer.finish();
}

function closeUntil(assembler, untilSeconds) {
  const steps: any[] = [];
  for (let end; (end = assembler.nextEnd(5)) <= untilSeconds;)
    steps.push(assembler.close(end, 5, []).step);
  return steps;
}

const readSteps = async (steps) =>
  (
    await readCase(
      folderWith({ [RECORDED_FILE]: gzipSync(steps.map((s) => JSON.stringify(s)).join('\n')) }),
    )
  ).recording;

const valuesOf = (steps, kind) => steps.map((step) => step.values.find((v) => v[2] === kind)?.[3]);

test('all three signals give what their files give, out of order, split up and across a restart', async () => {
  const dir = join(folderWith({}), 'case');
  await writeCase(dir, { seed: 3, services: 6, healthyCaseSeconds: 120, tracesPerSecond: 3 });
  const tape = await readPlayback(dir, { batchSeconds: 5 });
  let assembler = new Assembler(NAMING);
  const [steps, kept]: any[][] = [[], []];
  for (const [i, end] of tape.endsSeconds.entries()) {
    const { samples, lines, spans } = tape.batchAt(end, 0);
    // As from the services' own exporters: a span's parent and children are in other requests.
    const apart = [
      { samples, lines },
      ...spans.map((span) => ({ spans: [span] })),
      { spans: spans.slice(0, 5) },
    ];
    for (const { signal, body } of shuffle(apart.flatMap((part) => [...encodeBatch(part)]))) {
      kept.push(reduce(signal, body).batch);
      expect(assembler.add(kept.at(-1))).toEqual({ late: 0, future: 0, overLimit: 0 });
    }
    steps.push(...closeUntil(assembler, end - 10));
    if (i % 7 !== 6) continue;
    assembler = new Assembler(NAMING, JSON.parse(JSON.stringify(assembler.state)));
    for (const batch of kept) assembler.add(batch);
  }
  steps.push(
    ...closeUntil(
      assembler,
      tape.endsSeconds.findLast((end) => tape.batchAt(end, 0).samples.length > 0),
    ),
  );

  const { recording } = await readCase(dir);
  const live = await readSteps(steps);
  expect(new Set(live.series.map((s) => s.modality)).size).toBe(3);
  expect(toTimeline(live, 5)).toEqual(toTimeline(recording, 5));
  expect(live.templates).toEqual(
    recording.templates!.filter((t) => t.timeSeconds <= live.times.at(-1)!),
  );
  const edges = ({ calls }: any) => new Set(calls.map((c) => `${c.caller}>${c.callee}`));
  expect(edges(live)).toEqual(edges(recording));
});

const request = (pod, seconds, metric, point) =>
  JSON.stringify({
    resourceMetrics: [
      {
        resource: {
          attributes: Object.entries({ 'service.name': 'cart', pod }).map(([key, stringValue]) => ({
            key,
            value: { stringValue },
          })),
        },
        scopeMetrics: [
          { metrics: [metric([{ timeUnixNano: `${T + seconds}000000000`, ...point }])] },
        ],
      },
    ],
  });
const counter = (dataPoints) => ({
  name: 'requests',
  sum: { dataPoints, isMonotonic: true, aggregationTemporality: 2 },
});
const histogram = (dataPoints) => ({
  name: 'http.server.duration',
  unit: 'ms',
  histogram: { dataPoints, aggregationTemporality: 2 },
});

test('a cumulative counter gives rates in any order and twice, with no spike at a reset or a new pod', () => {
  const totals = { a: [1000, 1050, 1100, 50, 100], b: [NaN, NaN, 9000, 9025, 9050] };
  const bodies = Object.entries(totals).flatMap(([pod, own]) =>
    own.flatMap((asDouble, i) => (asDouble ? request(pod, 5 * i, counter, { asDouble }) : [])),
  );
  const assembler = new Assembler(NAMING);
  for (const body of shuffle([...bodies, ...bodies])) assembler.add(reduce('metrics', body).batch);
  expect(valuesOf(closeUntil(assembler, T + 20), 'workload')).toEqual([undefined, 10, 10, 15, 15]);
});

test('a counter whose every point has a start of its own keeps its rate as old samples are dropped', () => {
  const assembler = new Assembler(NAMING);
  const steps: any[] = [];
  for (let t = 0; t <= 60; t += 5) {
    const point = { asDouble: 1000 + 10 * t, startTimeUnixNano: `${T + t - 5}000000000` };
    assembler.add(reduce('metrics', request('a', t, counter, point)).batch);
    steps.push(...closeUntil(assembler, T + t));
  }
  expect(valuesOf(steps, 'workload').slice(1)).toEqual(Array(12).fill(10));
});

test('a clock that was ahead and is corrected gives no spike, and what it misdated is dropped', () => {
  const assembler = new Assembler(NAMING);
  const steps: any[] = [];
  let future = 0;
  for (let t = 0; t <= 120; t += 5) {
    const body = request('a', t < 80 ? t + 60 : t, counter, { asDouble: 10 * t });
    future += assembler.add(reduce('metrics', body).batch, T + t).future;
    steps.push(...closeUntil(assembler, T + t));
  }
  expect(future).toBe(11);
  expect(new Set(valuesOf(steps, 'workload'))).toEqual(new Set([undefined, 10]));
  expect(valuesOf(steps, 'workload').slice(-8)).toEqual(Array(8).fill(10));
});

test("pods' cumulative histograms give the quantiles that the same requests give as a file", async () => {
  const bodies = ['a', 'b'].flatMap((pod, p) =>
    [0, 1, 2, 3].map((i) => {
      const bucketCounts = [10 * i, 3 * i * i + p * i, p * i];
      const count = bucketCounts.reduce((a, b) => a + b);
      return request(pod, 5 * i, histogram, { count, bucketCounts, explicitBounds: [10, 100] });
    }),
  );
  const assembler = new Assembler(NAMING);
  for (const body of shuffle([...bodies])) assembler.add(reduce('metrics', body).batch);
  const live = await readSteps(closeUntil(assembler, T + 15));
  const { recording } = await readCase(folderWith({ 'metrics.jsonl': bodies.join('\n') }));
  expect(live.series.map((s) => s.kind)).toEqual([
    'latency-50',
    'latency-90',
    'latency-99',
    'workload',
  ]);
  expect(live.series).toEqual(recording.series);
});

test('what is late, in the future or nameless is counted, and a long gap is skipped', () => {
  const at = (seconds) => request('a', seconds, counter, { asDouble: seconds });
  const admission = { afterSeconds: T, untilSeconds: T + 100 };
  expect(reduce('metrics', at(0), 'json', admission).refused.late).toBe(1);
  expect(reduce('metrics', at(101), 'json', admission).refused.future).toBe(1);
  const nameless = at(1).replaceAll(/service\.name|pod/g, 'x');
  expect(reduce('metrics', nameless).refused.invalid).toBe(1);

  const assembler = new Assembler(NAMING);
  for (const seconds of [0, 1e8]) assembler.add(reduce('metrics', at(seconds)).batch);
  const steps = closeUntil(assembler, T + 1e8);
  expect(steps.slice(-2).map((step) => step.timeSeconds - T)).toEqual([600, 1e8]);
  expect(assembler.add(reduce('metrics', at(5)).batch).late).toBe(1);
});

test('a long gap inside one batch is skipped, and no step closes twice', () => {
  const admission = { afterSeconds: 0, untilSeconds: Infinity, admits: () => true };
  const { sink, finish } = batchWriter('metrics', admission);
  const add = sink.series!({ service: 'a', metric: 'cpu', labels: {} });
  for (const seconds of [0, 5000]) add(T + seconds, 1);
  const assembler = new Assembler(NAMING);
  assembler.add(finish().batch);
  for (let seconds = 0; seconds <= 600; seconds += 5) {
    expect(assembler.nextEnd(5)).toBe(T + seconds);
    assembler.close(T + seconds, 5, []);
  }
  expect(assembler.nextEnd(5)).toBe(T + 5000);
});

test("the official SDK's protobuf and JSON come to the same", async () => {
  const reader = new (class extends MetricReader {
    async onShutdown() {}
    async onForceFlush() {}
  })();
  const meter = new MeterProvider({
    resource: resourceFromAttributes({ 'service.name': 'cart' }),
    readers: [reader],
    views: [
      { instrumentName: 'wait', aggregation: { type: AggregationType.EXPONENTIAL_HISTOGRAM } },
    ],
  }).getMeter('test');
  meter.createCounter('requests', { valueType: 0 }).add(3, { code: 500, cached: false });
  meter.createGauge('cpu').record(0);
  for (const name of ['latency', 'wait'])
    for (const value of [0, 0.3, 7, 80]) meter.createHistogram(name, { unit: 'ms' }).record(value);
  const { resourceMetrics } = await reader.collect();

  const { batch } = reduce(
    'metrics',
    ProtobufMetricsSerializer.serializeRequest(resourceMetrics),
    'protobuf',
  );
  expect(batch).toEqual(
    reduce('metrics', JsonMetricsSerializer.serializeRequest(resourceMetrics)).batch,
  );
  const found = batch.parts.map((part, i) => ({ ...part, value: batch.entries[5 * i + 4] }));
  expect(found).toContainEqual({
    metric: 'requests',
    type: 'counter',
    labels: { status: 'error' },
    value: 3,
  });
  expect(found).toContainEqual({ metric: 'cpu', type: 'gauge', labels: {}, value: 0 });
  expect(batch.parts.length).toBeGreaterThan(80);
});
