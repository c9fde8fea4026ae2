import { DEFAULT_SCORING } from '@forewarn/contracts';
import { range } from 'd3-array';
import { randomLcg } from 'd3-random';
import { expect, test } from 'vitest';
import { plantFaults } from '../src/ltfp/plant.ts';
import { swingTraffic } from '../src/ltfp/swing.ts';
import { batchPacker } from '../src/packing.ts';

const SAMPLES = 12;
const KINDS = ['cpu', 'mem', 'workload', 'spans', 'log-lines'];
const TRAFFIC = KINDS.slice(2);
const features = {
  plan: { stepSeconds: 5, strideSeconds: 5, windowSamples: SAMPLES },
  channels: KINDS.map((kind) => ({ modality: 'metrics', kind })),
  marked: ['web'],
  differences: true,
  global: null,
};
const setting = { features, scoring: DEFAULT_SCORING };
/** Each channel's five inputs, and the entry flag. */
const WIDTH = 5 * KINDS.length + 1;

const WINDOWS = 400;

/** Windows in which every series is at its usual value. */
function calmBatch(services) {
  const values = Float32Array.from(
    services.flatMap((service) => [
      ...KINDS.flatMap(() => [0, 0, 0, 0, 1]),
      Number(service === 'web'),
    ]),
  );
  const present = new Uint8Array(services.length).fill(1);
  const window = Array(SAMPLES).fill({ services, inputs: { metrics: { values, present } } });
  return batchPacker(features, { edges: [] })(Array(WINDOWS).fill(window));
}

function newestLevels({ inputs, windowOffsets }, service, kind) {
  const at = (b) =>
    ((windowOffsets[b] + service + 1) * SAMPLES - 1) * WIDTH + 5 * KINDS.indexOf(kind);
  return range(WINDOWS).map((b) => inputs.metrics.values[at(b)]);
}
const movedKinds = (batch, service) =>
  KINDS.filter((kind) => newestLevels(batch, service, kind).some(Boolean));

test('a fault is planted in any series but the rates of requests, spans and log lines', () => {
  const batch = calmBatch(['db']);
  plantFaults(batch, Array(WINDOWS).fill({ faulty: false }), setting, 1, randomLcg(1));
  expect(movedKinds(batch, 0)).toEqual(['cpu', 'mem']);
});

test('traffic swings both ways and all together, in neither the culprit nor the entry service, and leaves memory be', () => {
  const batch = calmBatch(['culprit', 'innocent', 'web']);
  swingTraffic(batch, Array(WINDOWS).fill({ culprit: 0 }), setting, randomLcg(1));
  expect(range(3).map((service) => movedKinds(batch, service))).toEqual([
    [],
    ['cpu', ...TRAFFIC],
    [],
  ]);
  const [requests, ...others] = TRAFFIC.map((kind) => newestLevels(batch, 1, kind));
  expect(new Set(requests.map(Math.sign))).toEqual(new Set([-1, 0, 1]));
  for (const levels of others) expect(levels.map(Boolean)).toEqual(requests.map(Boolean));
  expect(batch.inputs.metrics.values.every(Number.isFinite)).toBe(true);
});
