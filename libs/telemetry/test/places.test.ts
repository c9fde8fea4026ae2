// One name in several places, in files and in a monitor.
import { expect, test } from 'vitest';
import {
  Assembler,
  batchWriter,
  decodeOtlpRequest,
  NO_MAPPING,
  Places,
  withPlace,
} from '../src/index.ts';
import { csv, jsonLines, nanoseconds, otlp, read, T } from './reading.ts';

const DAY = 86_400;
const NAMING = { mapping: NO_MAPPING, ignoreServices: [] };

const memory = (attributes, seconds, asDouble) =>
  otlp(
    'Metrics',
    'cart',
    [{ name: 'mem', gauge: { dataPoints: [{ timeUnixNano: nanoseconds(seconds), asDouble }] } }],
    attributes,
  );
const span = (service, attributes, spanId, parentSpanId = '') =>
  otlp(
    'Spans',
    service,
    [
      {
        traceId: 'aa',
        spanId,
        parentSpanId,
        startTimeUnixNano: nanoseconds(3),
        endTimeUnixNano: nanoseconds(4),
      },
    ],
    attributes,
  );

function stepOf(assembler, seconds, modality, ...requests) {
  const { sink, finish } = batchWriter(modality, {
    afterSeconds: 0,
    untilSeconds: Infinity,
    admits: () => true,
  });
  for (const each of requests)
    decodeOtlpRequest(Buffer.from(JSON.stringify(each)), modality, 'json', sink);
  assembler.add(finish().batch);
  return assembler.close(T + seconds, 5, []).step;
}
const valuesOf = ({ values }) =>
  Object.fromEntries(values.map(([service, , , value]) => [service, value]));

test.each([
  'service.namespace',
  'k8s.namespace.name',
  'deployment.environment',
  'deployment.environment.name',
  'k8s.cluster.name',
])('%s tells spans and their calls apart, in a file and in a monitor', async (key) => {
  const requests = ['dev', 'shop'].flatMap((place, i) => [
    span('web', { [key]: place }, `${i}1`),
    span('cart', { [key]: place }, `${i}2`, `${i}1`),
  ]);
  const expected = [
    ['web', 'cart'],
    ['web.dev', 'cart.dev'],
  ];
  const { recording, notes } = await read({ 'traces.jsonl': jsonLines(...requests) });
  expect(recording.calls!.map(({ caller, callee }) => [caller, callee]).toSorted()).toEqual(
    expected,
  );
  expect(notes).toContainEqual(expect.stringContaining('of their own: cart.dev, web.dev.'));
  expect(stepOf(new Assembler(NAMING), 5, 'traces', ...requests).calls.toSorted()).toEqual(
    expected,
  );
});

test('a monitor keeps its names when a copy comes, and across a restart', () => {
  const [shop, outlet] = ['shop', 'outlet'].map((name) => ({ 'k8s.namespace.name': name }));
  const first = new Assembler(NAMING);
  expect(valuesOf(stepOf(first, 5, 'metrics', memory(shop, 5, 1)))).toEqual({ cart: 1 });
  const restored = new Assembler(NAMING, JSON.parse(JSON.stringify(first.state)));
  expect(valuesOf(stepOf(restored, 10, 'metrics', memory(outlet, 10, 9)))).toEqual({
    'cart.outlet': 9,
  });
});

test('a long table has copies, which can be left out, and its clusters are noted', async () => {
  const rows = [T, T + 15].flatMap((time) => [
    [time, 'cart', 'qa', 'eu', 9],
    [time, 'cart', 'shop', 'eu', 1],
    [time, 'cart', 'shop', 'us', 2],
  ]);
  const files = { 'metrics.csv': csv('time,service,namespace,cluster,cpu', ...rows) };
  const { series, notes } = await read(files);
  expect(series).toEqual({ 'cart/cpu': [3, 3], 'cart.qa/cpu': [9, 9] });
  expect(notes).toContainEqual(expect.stringContaining('clusters eu, us is one service'));
  expect((await read(files, { ignoreServices: ['cart.qa'] })).series).toEqual({
    'cart/cpu': [3, 3],
  });
});

/** Each reading is a time and the labels of the `cart`s that are heard. Gives the last one's names. */
function namesAfter(...readings: [number, ...Record<string, string>[]][]) {
  const places = new Places();
  return readings
    .map(([seconds, ...all]) => {
      const placed = all.map((labels) => withPlace('cart', labels));
      return placed.map(places.see(placed, seconds));
    })
    .at(-1);
}
const [shop, outlet, staging] = ['shop', 'outlet', 'staging'].map((namespace) => ({ namespace }));

test('production takes the plain name from a test copy, and keeps it while it is down', () => {
  expect(namesAfter([0, staging], [60, staging, shop])).toEqual(['cart.staging', 'cart']);
  expect(namesAfter([0, staging, shop], [2 * DAY, staging])).toEqual(['cart.staging']);
});

test('a service that has moved gets its plain name back after a day', () => {
  expect(namesAfter([0, shop], [DAY, outlet])).toEqual(['cart.outlet']);
  expect(namesAfter([0, shop], [DAY, outlet], [DAY + 1, outlet])).toEqual(['cart']);
});

test('sources that word a place differently agree on its name', () => {
  const [live, trial] = [
    { deployment_environment: 'production' },
    { deployment_environment: 'staging' },
  ];
  expect(namesAfter([0, shop, trial])).toEqual(['cart', 'cart']);
  expect(namesAfter([0, live, { deployment_environment: 'prod-eu' }])).toEqual(['cart', 'cart']);
  expect(namesAfter([0, shop, staging, trial])).toEqual(['cart', 'cart.staging', 'cart.staging']);
  expect(namesAfter([0, shop, live, { namespace: 'shop', ...trial }, {}])).toEqual([
    'cart',
    'cart',
    'cart.staging',
    'cart',
  ]);
  expect(
    namesAfter([0, shop, { ...shop, cluster: 'test' }, { ...staging, cluster: 'test' }]),
  ).toEqual(['cart', 'cart', 'cart.staging']);
});
