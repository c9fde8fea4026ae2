import { formatTime } from '@forewarn/telemetry';
import { range } from 'd3-array';
import { expect, test } from 'vitest';
import {
  faultTargets,
  pairedSensitivity,
  planPlantings,
  plantFault,
  replayPlanting,
} from '../src/index.ts';

function steady(rows, levels): any {
  const series = Object.entries(levels).map(([name, level]: any) => {
    const [service, kind] = name.split('_');
    return { service, modality: 'metrics', kind, values: new Float32Array(rows).fill(level) };
  });
  return { times: Float64Array.from(range(rows), (i) => 5 * i), stepSeconds: 5, series };
}
const levels = {
  'api_latency-90': 2,
  api_workload: 100,
  api_cpu: 3,
  'db_error-ratio': 0,
  db_cpu: 0,
  db_mem: 7,
};
const timing = { warmUpSeconds: 100, strideSeconds: 5 };
const valuesOf = ({ series }) =>
  Object.fromEntries(series.map((s) => [`${s.service}_${s.kind}`, [...s.values]]));

test.each([
  ['latency', 'api', 3, { 'api_latency-90': [2, 6] }],
  ['errors', 'api', 0.25, { api_error: [NaN, 25] }],
  ['errors', 'db', 0.25, { 'db_error-ratio': [0, 0.25] }],
  ['resources', 'db', 2, { db_mem: [7, 14] }],
] as any)(
  'a fault in %s of %s changes that alone, from its start',
  (kind, service, size, changed) => {
    const healthy = steady(2, levels);
    const before = valuesOf(healthy);
    const target = faultTargets(healthy, kind).find((t) => t.service === service)!;
    expect(valuesOf(plantFault(healthy, target, size, 5))).toEqual({ ...before, ...changed });
    expect(valuesOf(healthy)).toEqual(before);
  },
);

test('metrics of unknown kinds stand in for resources', () => {
  expect(faultTargets(steady(2, { host_m1: 1, host_m2: 0 }), 'resources')).toEqual([
    { kind: 'resources', service: 'host', series: ['m1'] },
  ]);
});

test('faults are planted after the warm-up, and not in a recording that is too short', () => {
  const healthy = [steady(40, levels), steady(0, levels), steady(400, levels)];
  const plantings = planPlantings(healthy, timing);
  expect(plantings).toHaveLength(24);
  expect(plantings.filter((p) => p.index !== 2 || p.startSeconds < 100)).toEqual([]);
  expect(planPlantings(healthy, timing)).toEqual(plantings);
});

test('sensitivity is the size at which a model warns, where it does not alarm anyway', () => {
  const healthy = steady(400, levels);
  const plantings = planPlantings([healthy], timing);
  /** Warns once latency has been above `limit` for `rows`. */
  const delaysAt = (limit, rows) =>
    plantings.map((planting) =>
      replayPlanting(healthy, planting, ({ times, series }) => {
        const { values } = series.find((s) => s.kind === 'latency-90')!;
        const stateAt = (i) => (values[i - rows] > limit ? 'warning' : 'ok');
        return [...times].map((time, i): any => ({ time: formatTime(time), state: stateAt(i) }));
      }),
    );
  const production = delaysAt(3.5, 1);
  expect(
    pairedSensitivity(plantings, { production, candidate: delaysAt(15, 4) }, timing),
  ).toMatchObject([
    {
      name: 'latency',
      production: 5 / 6,
      candidate: 2 / 6,
      warnsAt: { production: 2, candidate: 10 },
    },
    { name: 'errors', loss: 0, warnsAt: { production: null, candidate: null } },
    { name: 'resources', loss: 0 },
    { name: 'delaySeconds', production: 5, candidate: 20, loss: 15, noise: 5 },
  ]);
  expect(delaysAt(1, 1)).toEqual(Array(24).fill(null));
});
