import { DEFAULT_SCORING as scoring, resolveConfig } from '@forewarn/contracts';
import { sigmoid } from '@forewarn/models';
import { expect, test } from 'vitest';
import { stepFaultAge } from '../src/fault-age.ts';
import { faultSignal, fitRisk, riskLogit } from '../src/risk.ts';
import { strainStep } from '../src/strain.ts';

const observed = (faultLogit, failureLogit, strain, timeSeconds = 0) => ({
  timeSeconds,
  faultAgeSeconds: timeSeconds,
  strain,
  signals: { faultLogit, failureLogit, ranking: [] },
});
const risk = (model, ...inputs) => sigmoid(riskLogit(model, observed(...inputs), scoring.risk));

/** Faults that all look alike at every reading, of which every `nth` fails. */
const faults = (count, nth) =>
  Array.from({ length: count }, (_, i) => ({
    incident: { startSeconds: 0, healthyUntilSeconds: 0, failureSeconds: i % nth ? null : 300 },
    observations: Array.from({ length: 10 }, (_, t) => ({
      ...observed(10, 4, 0, 30 * t),
      faultAgeSeconds: 0,
    })),
  }));

test('an overconfident network is brought to the rate at which its faults fail', () => {
  expect(risk(fitRisk([], 600, 30, scoring), 10, 4, 0)).toBeGreaterThan(0.9);
  expect(risk(fitRisk(faults(400, 5), 600, 30, scoring), 10, 4, 0)).toBeCloseTo(0.2, 1);
});

test('a few incidents move the risk only a little', () => {
  expect(risk(fitRisk(faults(2, 2), 600, 30, scoring), 10, 4, 0)).toBeGreaterThan(0.7);
});

test('risk needs a fault, and rises as users near their limit', () => {
  const model = fitRisk([], 600, 30, scoring);
  expect(risk(model, -6, 4, 1)).toBeLessThan(0.02);
  expect(risk(model, 10, 0, -1, 60)).toBeLessThan(0.3);
  expect(risk(model, 10, 0, 0.3)).toBeGreaterThan(0.9);
  expect(risk(model, 1e9, 1e9, Infinity)).toBeLessThan(1);
  expect(risk(model, -1e9, -1e9, -Infinity)).toBeGreaterThan(0);
});

test('a fault that has long spared users loses its risk, and regains it when they are hit', () => {
  const model = fitRisk([], 600, 30, scoring);
  expect(risk(model, 10, 2, -0.2, 0)).toBeGreaterThan(0.6);
  expect(risk(model, 10, 2, -0.2, 300)).toBeLessThan(0.2);
  expect(risk(model, 10, 2, 0.3, 3000)).toBeGreaterThan(0.85);
});

test('with no entry service measured, the network decides whatever the age', () => {
  const model = fitRisk([], 600, 30, scoring);
  expect(risk(model, 10, 6, null, 3000)).toBe(risk(model, 10, 6, null, 0));
  expect(risk(model, 10, 6, null, 3000)).toBeGreaterThan(0.85);
  expect(risk(model, 10, -6, null, 0)).toBeLessThan(0.15);
});

test.each([
  ['counts from when it is first seen', '..FFF', 30, [0, 0, 0, 30, 60]],
  ['runs on through a short lull', 'F.FF', 30, [0, 30, 60, 90]],
  ['starts again after a calm minute', 'FF..F', 30, [0, 30, 60, 90, 0]],
  ['grows where decisions are minutes apart', 'FFF.F', 300, [0, 300, 600, 900, 0]],
])("a fault's age %s", (_, seen, stride, ages) => {
  const state = {};
  expect(
    [...seen].map((c, i) => stepFaultAge(state, 1000 + i * stride, c === 'F', stride, 60)),
  ).toEqual(ages);
});

test('users beyond their limit add to the fault signal, but cannot raise a warning alone', () => {
  const signal = (faultLogit, strain) =>
    faultSignal(fitRisk([], 600, 30, scoring), observed(faultLogit, 0, strain), scoring.risk);
  expect([signal(2, null), signal(2, -1), signal(2, Infinity)]).toEqual([2, 2, 6]);
  expect(signal(-4, Infinity)).toBeLessThan(scoring.floors.warning);
});

/** Each step is [latency, whether a fault is seen]. Returns the last latency over its limit. */
function ratioAfter(steps, slo = {}, errorRatio = 0) {
  const step = strainStep(resolveConfig({ labels: { slo } }).labels, 5, scoring);
  const state = new Map();
  const strains = steps.map(([latency, faulty]) =>
    step(state, new Map([['web', { latency, errorRatio }]]), faulty),
  );
  return strains.at(-1) === null ? null : Math.exp(strains.at(-1));
}
const repeat = (count, latency, faulty = false) => Array(count).fill([latency, faulty]);

test.each([
  ['nothing is known at first', repeat(2, 1), {}, null],
  ['a steady service has half its latency to spare', repeat(50, 2), {}, 1 / 1.5],
  ['a stated SLO is the limit from the first sample', repeat(1, 2), { latency: 8 }, 0.25],
  ['a long fault never becomes the limit', [...repeat(50, 2), ...repeat(2000, 6, true)], {}, 2],
  ['nor does its unseen start', [...repeat(50, 2), ...repeat(4, 6), ...repeat(20, 6, true)], {}, 2],
  ['a lasting healthy shift does', [...repeat(50, 2), ...repeat(800, 6)], {}, 1 / 1.5],
  ['a gap has no strain', [...repeat(50, 2), [NaN, false]], { latency: 8 }, null],
])('strain: %s', (_, steps, slo, expected) => {
  expect(ratioAfter(steps, slo)).toEqual(expected && expect.closeTo(expected, 6));
});

test('strain is that of errors, where they are the nearer limit', () => {
  expect(ratioAfter(repeat(1, 2), { latency: 8, errorRatio: 0.1 }, 0.2)).toBeCloseTo(2);
});
