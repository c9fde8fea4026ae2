import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { expect, test } from 'vitest';
import { blameFor } from '../src/ltfp/blame.ts';
import { softmax } from '../src/ltfp/loss.ts';
import { swingTraffic } from '../src/ltfp/swing.ts';
import { batchPacker } from '../src/packing.ts';

const SAMPLES = 12;
const KINDS = ['cpu', 'mem', 'workload'];
const features = {
  plan: { stepSeconds: 5, strideSeconds: 5, windowSamples: SAMPLES },
  channels: KINDS.map((kind) => ({ modality: 'metrics', kind })),
  marked: ['web'],
  differences: true,
  global: null,
};
/** Each channel's five inputs, and the entry flag. */
const WIDTH = 5 * KINDS.length + 1;

/** Windows in which each service holds the given levels, or is silent if it has null. */
function batchOf(levels, windows = 1) {
  const services = Object.keys(levels);
  const values = Float32Array.from(
    services.flatMap((service) => [
      ...KINDS.flatMap((kind) => [levels[service]?.[kind] ?? 0, 0, 0, 0, levels[service] ? 1 : 0]),
      Number(service === 'web'),
    ]),
  );
  const present = new Uint8Array(services.length).fill(1);
  const window = Array(SAMPLES).fill({ services, inputs: { metrics: { values, present } } });
  return batchPacker(features, { edges: [] })(Array(windows).fill(window));
}

test.each([
  ['one that moved, before a calm favourite of the network', { cpu: 2.5 }, {}, [-3, 4], 'a'],
  ['one that fell, too', { cpu: -2.5 }, {}, [-3, 4], 'a'],
  ["the network's choice, of two that moved", { cpu: 3 }, { cpu: 2.5 }, [-3, 4], 'b'],
  ["the network's choice, if only traffic moved", { workload: 3 }, {}, [-3, 4], 'b'],
  ['a silent one that the network suspects', null, { cpu: 3 }, [4, 2], 'a'],
  ['no silent one that it does not', null, { cpu: 3 }, [-3, 2], 'b'],
])('the blame goes to %s', (_, a, b, logits, suspect) => {
  const shares = softmax(blameFor(features)(logits, batchOf({ a, b }), 0));
  expect(shares['ab'.indexOf(suspect)]).toBeGreaterThan(0.5);
});

test('traffic swings both ways, in neither the culprit nor the entry service, and leaves memory be', () => {
  const windows = 400;
  const batch = batchOf({ culprit: {}, innocent: {}, web: {} }, windows);
  swingTraffic(batch, Array(windows).fill({ culprit: 0 }), features, randomLcg(1));
  const { values } = batch.inputs.metrics;
  const newestLevels = (service, kind) =>
    range(windows).map(
      (b) => values[((3 * b + service + 1) * SAMPLES - 1) * WIDTH + 5 * KINDS.indexOf(kind)],
    );
  const moves = (service, kind) => newestLevels(service, kind).some(Boolean);

  expect(range(3).map((service) => KINDS.filter((kind) => moves(service, kind)))).toEqual([
    [],
    ['cpu', 'workload'],
    [],
  ]);
  expect(new Set(newestLevels(1, 'workload').map(Math.sign))).toEqual(new Set([-1, 0, 1]));
  expect(values.every(Number.isFinite)).toBe(true);
});
