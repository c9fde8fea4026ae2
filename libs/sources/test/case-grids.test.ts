import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planHealthy, planIncidents } from '../src/prometheus/case-grids.ts';

const HOUR = 3600;
const spacing = { stepSeconds: 30, leadInSeconds: 2 * HOUR, aftermathSeconds: 2 * HOUR };
const page = (failureSeconds, endSeconds: number | null = null) => ({
  startSeconds: null,
  failureSeconds,
  endSeconds,
  service: null,
  fault: null,
  origin: `page ${failureSeconds}`,
});
const span = ({ grid }) => [
  grid.startSeconds,
  grid.startSeconds + (grid.length - 1) * grid.stepSeconds,
];

test('no time is imported twice, and healthy time keeps clear of every incident', () => {
  const gaps = fc.array(
    fc.tuple(fc.integer({ min: 1, max: 30 * HOUR }), fc.option(fc.nat(5 * HOUR), { freq: 2 })),
    { minLength: 1 },
  );
  const property = fc.property(gaps, (drawn) => {
    let now = 1.7e9;
    const labels = drawn
      .map(([gap, lasts]) => page((now += gap), lasts === null ? null : (now += lasts)))
      .toReversed();
    const period = { fromSeconds: 1.7e9, toSeconds: now + 9 * HOUR, totalSeconds: Infinity };
    const healthy = planHealthy(labels, spacing, period);
    expect(healthy.length).toBeGreaterThan(0);
    for (const [from, to] of healthy.map(span))
      for (const { failureSeconds, endSeconds } of labels) {
        const clear = endSeconds === null ? failureSeconds + 2 * HOUR : endSeconds + 60;
        expect(to < failureSeconds - 2 * HOUR || from >= clear).toBe(true);
      }
    const spans = [...healthy, ...planIncidents(labels, spacing, period.toSeconds)]
      .filter(({ grid }) => grid.length > 0)
      .map(span)
      .toSorted((a, b) => a[0] - b[0]);
    spans.slice(1).forEach(([from], i) => expect(from).toBeGreaterThan(spans[i]![1]));
  });
  fc.assert(property, { seed: 1 });
});

test('a limit on healthy time spreads it over the period and the hours of the day', () => {
  const period = { fromSeconds: 0, toSeconds: 48 * 24 * HOUR, totalSeconds: 72 * HOUR };
  const starts = planHealthy([], spacing, period).map(({ grid }) => grid.startSeconds / HOUR);
  expect(starts).toHaveLength(18);
  expect(new Set(starts.map((hours) => hours % 24)).size).toBe(6);
  expect(new Set(starts.map((hours) => Math.floor(hours / 24 / 8))).size).toBe(6);
});

test.each([
  [[page(100, 900), page(500)], /page 500 overlaps page 100/],
  [[page(2000)], /in the future\. Check the time zone/],
])('incidents that cannot be right are refused', (labels, message) => {
  expect(() => planIncidents(labels, spacing, 1000)).toThrow(message);
});
