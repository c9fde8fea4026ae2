import { toTimeline } from '@forewarn/telemetry';
import { expect, test } from 'vitest';
import { dropValues } from '../src/index.ts';

test('the stated share of grid values is dropped, apart for each series, and alike for a seed', () => {
  const times = Float64Array.from({ length: 10_000 }, (_, i) => i + 1);
  const values = new Float32Array(times.length).fill(1);
  const series = ['a', 'b'].map((service) => ({
    service,
    modality: 'metrics',
    kind: 'cpu',
    values,
  }));
  const gaps = (seed) =>
    toTimeline(dropValues({ times, stepSeconds: 1, series }, 0.2, 5, seed), 5).series.map((s) =>
      Array.from(s.values, Number.isNaN),
    );
  const [a, b] = gaps(1);
  expect(a.filter(Boolean).length / a.length).toBeCloseTo(0.2, 1);
  expect(a).not.toEqual(b);
  expect(gaps(1)).toEqual([a, b]);
  expect(gaps(2)).not.toEqual([a, b]);
});
